"""Planning a study in a browser: the cheapest design, the plan, and the results that follow it."""

import re
import tomllib

import tomli_w
from playwright.sync_api import expect

from apps.accounts.projects import project_get
from apps.annotate.models import Annotator
from apps.builder.drafts import draft_create
from apps.results.services import scores_invalidate
from apps.studies.models import Study
from tests.support import protocols, tiny
from tests.support.browsing import check, connected, press, sign_in
from tests.support.commands import run
from tests.support.people import member
from tests.support.working import do_jobs

SKILL = {"name": "skill", "kind": "choice", "when": "start", "question": "?"}
PLAN = {
    "hypotheses": "Useful reasons help people to predict the model more than a placebo does.",
    "primary": ["useful - placebo", "placebo - ne"],
    **{"equivalence": 0.1, "looks": 3, "by": "skill"},
}


def edit_in_two_tabs(page, origin):
    """A typo outlasts Enter and a reload, and neither a conflict nor signing out loses anything."""
    items, saved = page.get_by_label("Items per annotator"), page.get_by_text("All changes are")
    items.fill("4x")
    items.press("Enter")
    expect(items).to_have_accessible_description(re.compile("Enter a whole number"))
    page.reload()
    expect(items).to_have_value("4x")
    expect(page.get_by_label("Gain to detect")).to_have_value("20")

    other = page.context.new_page()
    other.goto(page.url)
    items.fill("4")
    expect(saved).to_be_visible()
    other.get_by_label("Title that annotators see").fill("Second")
    expect(other.get_by_text("Not saved to the draft")).to_be_visible()
    press(other, "Apply these changes")
    page.reload()
    expect(page.get_by_label("Title that annotators see")).to_have_value("Second")

    press(other, "Sign out")
    items.fill("6")
    expect(page.get_by_text("because you have been signed out")).to_be_visible()
    sign_in(other, origin)
    other.close()
    items.press("Enter")
    expect(saved).to_be_visible()
    press(page, "Edit it as a study file", "link")
    assert "\nitems = 6\n" in page.get_by_label("Study file").input_value()


def test_a_plan_is_chosen_frozen_reported_and_amended(
    live_server, chromium, build_study, tmp_path, client
):
    extras, names = [SKILL | {"choices": ["Novice", "Expert"]}], ["ne", "useful", "placebo"]
    changes = protocols.changes_for(tmp_path, "forward", conditions=names, extras=extras, items=12)
    changes["design"]["annotators"] = 9
    build_study(analysis=PLAN, **changes)
    (rehearsal,) = run("study", "rehearse", "tiny", "--gain", "useful=25", "--json")
    copy = Study.objects.get(slug=rehearsal["slug"])
    Annotator.objects.filter(pk=copy.annotators.first().pk).update(flags=["pasting"])
    scores_invalidate(copy.pk)
    client.force_login(member("researcher", password="a long password"))
    client.get(f"/studies/{copy.slug}/")
    do_jobs()
    document = tomllib.loads(tiny.write_study(tmp_path, slug="draft", **changes).read_text())
    draft_create(project=project_get(), text=tomli_w.dumps(document))

    with connected(chromium) as browser:
        page = browser.new_context().new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        sign_in(page, live_server.url)
        page.goto(f"{live_server.url}/studies/draft/edit/")
        page.get_by_label("Gain to detect").fill("20")
        press(page, "Find the cheapest design")
        check(page)
        cost = page.locator("#cheapest h3").first.inner_text().split()[1].rstrip(",")
        press(page, "Use design 1")
        expect(page.locator("#cost")).to_have_text(cost)
        edit_in_two_tabs(page, live_server.url)

        page.goto(f"{live_server.url}/studies/tiny/plan/")
        page.get_by_text("Amend the analysis plan").click()
        page.get_by_label("Equivalence margin").fill("7")
        page.get_by_label("Reason").fill("A reviewer asked for it")
        check(page)
        press(page, "Record the departure")
        expect(
            page.get_by_text("changed the equivalence margin from 10 points to 7")
        ).to_be_visible()

        press(page, "Results", "link")
        press(page, "the latest rehearsal", "link")
        expect(page.get_by_role("heading", name="Primary comparisons")).to_be_visible()
        check(page)
        press(page, "Show the results without them", "link")
        expect(page.get_by_text("Every figure below leaves them out")).to_be_visible()
        press(page, "Results by subgroup", "link")
        expect(page.get_by_role("rowheader", name="Expert").first).to_be_visible()
        check(page)
