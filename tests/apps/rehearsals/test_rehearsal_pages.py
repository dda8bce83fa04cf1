import pytest
from django.template import Context, Template
from django.test import Client

from apps.accounts.models import Role
from apps.rehearsals.models import Rehearsal
from apps.rehearsals.services import rehearsal_create
from tests.support import designs
from tests.support.people import member

pytestmark = pytest.mark.django_db

TAB = "/studies/tiny/rehearsal/"
FORM = {"gain_0": "", "gain_1": "0.5", "annotators": 2, "seed": 3}


@pytest.fixture
def study(build_study, tmp_path):
    return build_study(opened=False, **designs.changes_for(tmp_path, "advice"))


def test_the_form_leads_to_results_that_name_their_origin(study, researcher):
    page = researcher.post(TAB, FORM, follow=True)

    assert page.redirect_chain == [("/studies/tiny-rehearsal/", 302)]
    assert (
        f'rehearsal of <a href="{TAB}">tiny</a>, with a gain of +0.5 points for Reason' in page.text
    )
    assert "waiting to be scored" not in page.text
    assert (Rehearsal.objects.get().gains, Rehearsal.objects.get().seed) == ({"Reason": 0.005}, 3)
    for listing in ("/", "/projects/lab/"):
        assert researcher.get(listing).text.count("Simulated · ") == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"annotators": 2000}, "run: secondguess study rehearse tiny --annotators 2000"),
        ({"gain_1": 95}, "90 is the most"),
        ({"gain_1": "nan"}, "Enter a number"),
    ],
)
def test_the_form_says_what_it_cannot_do(study, researcher, changes, message):
    assert message in researcher.post(TAB, FORM | changes).text
    assert not Rehearsal.objects.exists()


def test_every_page_that_names_a_condition_spells_it_out(build_study, researcher):
    rehearsal = rehearsal_create(build_study(opened=False), gains={}).study
    home = "/studies/tiny-rehearsal/"
    person = rehearsal.annotators.filter(seat__questionnaire__condition="ne")[0].pseudonym
    row = rehearsal.items.all()[0].row
    pages = ["", "audit/", "preview/", "live/", "items/", "annotators/"]
    pages += [f"items/{row}/", f"annotators/{person}/", f"live/{person}/"]

    for address in [TAB, *(home + page for page in pages)]:
        text = researcher.get(address).text
        assert "NE: no explanation." in text or "NE (no explanation)" in text, address


def test_a_rehearsal_of_an_earlier_build_says_so(study, researcher, build_study):
    rehearsal_create(study, gains={})
    build_study(opened=False)
    assert "Earlier build" in researcher.get(TAB).text
    assert "of an earlier build of" in researcher.get("/studies/tiny-rehearsal/").text
    # A rehearsal cannot admit anyone, so its live page does not offer to.
    assert 'value="resume"' not in researcher.get("/studies/tiny-rehearsal/live/").text


def test_only_an_editor_deletes_and_only_a_rehearsal(study, researcher):
    rehearsal_create(study, gains={})
    (viewer := Client()).force_login(member("viewer", Role.VIEWER))
    own = "/studies/tiny-rehearsal/rehearsal/"
    assert ["Delete this" in each.get(own).text for each in (viewer, researcher)] == [False, True]
    assert researcher.post(f"{TAB}delete/").status_code == 404

    assert researcher.post(f"{own}delete/").url == TAB

    assert researcher.get(own).status_code == 404


def test_a_tag_links_to_the_latest_rehearsal(study):
    def link(to):
        tag = Template("{% load rehearsals %}{% latest_rehearsal study %}")
        return tag.render(Context({"study": to})).strip()

    assert f'href="{TAB}"' in link(study)
    _, latest = (rehearsal_create(study, gains={}, seed=seed) for seed in (0, 1))
    assert 'href="/studies/tiny-rehearsal-2/"' in link(study)
    assert link(latest.study) == ""
