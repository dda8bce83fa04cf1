"""Every route, as everyone who should be kept from some of them."""

import re

import pytest
from django.apps import apps
from django.test import Client
from django.urls import URLResolver, get_resolver

from apps.accounts.keys import token_create
from apps.accounts.models import Role
from apps.accounts.projects import project_create, project_get
from apps.annotate.tokens import token_for
from apps.builder.training import model_create
from apps.corpora.uploads import upload_create
from apps.jobs.models import Job
from apps.rehearsals.services import rehearsal_create
from apps.studies.models import Draft
from apps.studies.transcripts import PlannedTranscript, transcript_write
from ml.models.llm.replies import Exchange
from ml.study.prompting import FollowUpListing, Prompting, RowExchange
from tests.support import tiny
from tests.support.people import member
from tests.support.working import do_jobs, sent

PUBLIC = {
    "/health",
    "/accounts/login/",
    "/accounts/logout/",
    "/accounts/forgotten/",
    "/accounts/reset/<uidb64>/<token>/",
    "/api/v1/openapi.json",
}
FOR_ANY_RESEARCHER = {
    "/",
    "/accounts/",
    "/projects/new/",
    "/import/",
    "/api/v1/",
    "/api/v1/projects",
}
NOT_FOR_VIEWERS = {
    "/import/",
    "/projects/<project>/data/<pk>/delete/",
    "/projects/<project>/data/<pk>/rename/",
    "/projects/<project>/models/<pk>/delete/",
    "/projects/<project>/models/<pk>/rename/",
    "/projects/<project>/settings/delete/",
    "/studies/<slug>/settings/delete/",
    "/projects/<project>/models/new/",
    "/projects/<project>/studies/new/",
    "/projects/<project>/studies/new/<template>/",
    "/projects/<project>/studies/new/<template>/<pk>/",
    "/studies/<slug>/edit/source/",
    "/studies/<slug>/edit/study.toml",
    "/studies/<slug>/live/<pseudonym>/",
    "/studies/<slug>/recruiting/",
    "/studies/<slug>/recruiting/links.csv",
    "/studies/<slug>/recruiting/payments.csv",
    "/api/v1/studies/<slug>/file",
    "/api/v1/studies/<slug>/links",
    "/api/v1/projects/<project>/invitations",
}
METHODS = ["GET", "POST", "PUT", "DELETE"]
# Valid for every route of the API, so that a refusal is about rights and not about the form.
BODY = {"name": "a/b", "study": "", "text": [1], "label": 2}
BODY |= {"role": "owner", "each": 5, "reason": "Too fast"}


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


@pytest.fixture(autouse=True)
def _no_write_probe(monkeypatch):
    """The probe has a connection of its own, which would wait for the test's transaction."""
    monkeypatch.setattr("apps.server.health.database_problem", lambda: "")


@pytest.fixture
def lab(db, build_study, finish, tmp_path):
    """One of everything. Gives the values for the routes' blanks, and its secrets."""
    project, study = project_get(), build_study(title="Hush hush")
    annotator = finish(study, "?id=worker-77")
    upload = upload_create(
        project=project, file=sent("items.csv", (tmp_path / "items.csv").read_text())
    )
    text = (tmp_path / "study.toml").read_text()
    model = model_create(project=project, name="Hush hush", text=text)
    Draft.objects.create(project=project, slug=study.slug, title=study.title, text=text)
    rehearsal = rehearsal_create(study, gains={})
    do_jobs()
    said = RowExchange(1, "follow_ups", Exchange([], "answered", "Hush hush"))
    follow_up = FollowUpListing("1-a", 1, ["snow"], "Hush hush", "Cold", "Hot", "shown")
    transcript_write(study, PlannedTranscript(Prompting([]), [said], [follow_up], []))
    pilot = study.pilots.create(source="Hush hush", at_endpoint=True)
    card = study.items.first().cards.first()
    pilot.replies.create(question="accuracy", card=card, is_given=True, text="Hot")
    blanks = {"project": project.slug, "slug": study.slug, "pseudonym": annotator.pseudonym}
    blanks |= {"row": study.items.first().row, "question": "accuracy", "condition": "ne", "page": 3}
    blanks |= {"template": "advice"}
    blanks |= {"name": "responses.csv", "action": "close", "position": 1, "upload": upload.pk}
    blanks |= dict.fromkeys(["code", "token", "key", "uidb64"], "guessed") | {"model": model.pk}
    blanks |= {"pilot_id": pilot.pk, "rehearsal": rehearsal.study.slug}
    blanks |= {"username": "viewer", "annotator": annotator.pseudonym}
    return blanks, [study.join_code, annotator.completion_code, "worker-77"]


def address(route, blanks):
    own = blanks | dict.fromkeys(["pk", "id"], blanks["model" if "models" in route else "upload"])
    if "combined" in route:
        route, own["name"] = f"{route}?study=<slug>", "combined.csv"
    if route.endswith("/rehearsal/delete/"):
        own["slug"] = blanks["rehearsal"]
    if "pilots" in route:
        own["name"] = "model_pilot_replies.csv"
    return re.sub(r"<(\w+)>", lambda blank: str(own[blank[1]]), route)


def walk(client, blanks, researcher=None):
    """Gives each route, method and response."""
    headers = {"Authorization": f"Bearer {token_create(researcher, 't')}"} if researcher else {}
    before = stored()
    for route in dict.fromkeys(routes()):
        path = address(route, blanks)
        for method in METHODS:
            # One of the routes signs out, which empties the cookie.
            if researcher and not getattr(client.cookies.get("sessionid"), "value", ""):
                client.force_login(researcher)
            if route == "/api/v1/projects" and method == "POST" and researcher:
                continue
            if "/api/" in route and not route.endswith("/files"):
                options = (
                    {"data": BODY, "content_type": "application/json"} if method != "GET" else {}
                )
            else:
                form = {"action": "delete", "file": sent("x.csv", "a,b")}
                options = {"data": form} if method == "POST" else {}
            response = getattr(client, method.lower())(path, headers=headers, **options)
            is_signed_out = response.get("Location", "").startswith("/accounts/login/?next=")
            assert not (researcher and is_signed_out), route
            yield route, method, response
    assert stored() == before


def stored():
    ours = [m for m in apps.get_models() if m.__module__.startswith("apps.")]
    ignored = ("Researcher", "Token", "StoredExport")
    rows = {m: m.objects.order_by("pk") for m in ours if m.__name__ not in ignored}
    # Reading a study may ask for an export.
    rows[Job] = rows[Job].exclude(kind="export")
    return {model: list(each.values()) for model, each in rows.items()}


def is_refused(response):
    signing_in = response.status_code == 302 and response.url.startswith("/accounts/login/")
    return signing_in or response.status_code in (401, 403, 404, 405)


def body(response):
    return b"".join(response).decode(errors="replace")


@pytest.mark.parametrize("who", ["stranger", "annotator", "member of another project"])
def test_an_outsider_reaches_nothing(lab, who):
    (blanks, secrets), client, researcher, allowed = lab, Client(), None, PUBLIC
    if who == "annotator":
        token = token_for(blanks["pseudonym"])
        assert secrets[1] in client.get(f"/take/{token}/").text
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        blanks = blanks | {"key": token, "code": token, "token": token[:-1] + "g"}
    if who == "member of another project":
        researcher = member("other", project=project_create(name="Other", owner=None))
        allowed = PUBLIC | FOR_ANY_RESEARCHER
    for route, method, response in walk(client, blanks, researcher):
        assert route in allowed or is_refused(response), (method, route, response.status_code)
        assert response.status_code < 500
        text = body(response)
        for secret in [*secrets, "Hush hush", *(item.texts[0] for item in tiny.items())]:
            assert secret not in text, (method, route)


@pytest.mark.journey
def test_a_viewer_reads_but_changes_nothing_and_sees_no_key(lab):
    blanks, secrets = lab
    seen = set()
    for route, method, response in walk(Client(), blanks, member("viewer", Role.VIEWER)):
        is_free = route in PUBLIC | FOR_ANY_RESEARCHER or "/preview/<" in route
        assert method == "GET" or is_free or is_refused(response), (method, route)
        text = body(response)
        assert not any(secret in text for secret in secrets), route
        seen |= {route} if method == "GET" and response.status_code == 403 else set()
    assert seen == NOT_FOR_VIEWERS


@pytest.mark.journey
def test_the_walk_names_real_things(lab):
    """Or a 404 above could mean only that its address was wrong."""
    owner = member("owner")
    client = Client()
    client.force_login(owner)
    headers = {"Authorization": f"Bearer {token_create(owner, 't')}"}
    blanks, missing = lab[0], set()
    for route in routes():
        path = address(route, blanks)
        if client.get(path, headers=headers).status_code not in (200, 405):
            missing.add(route)
    assert missing == {route for route in routes() if re.search("/(join|take|invitation)/", route)}
