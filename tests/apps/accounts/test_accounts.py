import re
import socketserver
import threading
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from apps.accounts.keys import token_authenticate, token_create
from apps.accounts.models import Invitation, Membership, Researcher, Role
from apps.accounts.projects import project_create, project_get
from apps.accounts.services import demo_researcher_ensure
from config.logs import TokenHidingFormatter
from ml.errors import InputError
from tests.support.commands import run
from tests.support.installation import wait_until
from tests.support.people import member

PASSWORD = "a long password"
MEMBERS = "/projects/lab/members/"
NEW = {"password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(autouse=True)
def _quick_hashes(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def sign_in(username, password=PASSWORD, **extra):
    form = {"username": username, "password": password}
    return Client().post("/accounts/login/", form, **extra).status_code


def invite(client, role=Role.EDITOR, **form):
    page = client.post(MEMBERS, {"action": "invite", "role": role, **form}, follow=True)
    return re.search(r"/accounts/invitation/\w+/", page.text)[0]


def test_an_invitation_makes_one_account_with_its_role(researcher):
    link, guest = invite(researcher), Client()
    assert (
        "too common" in guest.post(link, {"username": "new"} | dict.fromkeys(NEW, "password")).text
    )
    assert guest.post(link, {"username": "new"} | NEW).url == "/projects/lab/"
    assert guest.get("/projects/lab/data/").status_code == 200
    assert Client().post(link, {"username": "second"} | NEW).status_code == 404
    roles = Membership.objects.values_list("researcher__username", "role")
    assert dict(roles) == {"researcher": Role.OWNER, "new": Role.EDITOR}
    assert guest.post(MEMBERS, {"action": "invite", "role": Role.OWNER}).status_code == 403


def test_an_invitation_ends_with_time_by_choice_or_with_its_senders_rights(researcher):
    old = invite(researcher)
    Invitation.objects.update(expires_at=timezone.now())
    withdrawn = invite(researcher)
    researcher.post(MEMBERS, {"revoke": Invitation.objects.last().pk})
    orphaned, own = invite(researcher), Membership.objects.get()
    member("heir")
    assert researcher.post(MEMBERS, {"member": own.pk, "action": "remove"}).url == "/"
    assert [Client().get(link).status_code for link in (old, withdrawn, orphaned)] == [404] * 3


def test_an_invitation_never_lowers_a_role_and_the_last_owner_stays(researcher):
    researcher.post(invite(researcher, Role.VIEWER))
    form = {"member": Membership.objects.get().pk, "role": Role.VIEWER}
    assert "needs an owner" in researcher.post(MEMBERS, form, follow=True).text
    assert Membership.objects.get().role == Role.OWNER


def test_no_one_can_take_the_command_lines_project_or_reach_anothers_members(researcher):
    other = project_create(name="Lab", owner=Researcher.objects.create_user("other"))
    assert other.slug == "lab-2"
    form = {"member": other.memberships.get().pk, "action": "remove"}
    assert researcher.post(MEMBERS, form).status_code == 404


def test_five_wrong_passwords_lock_that_name_for_a_while():
    for name in ("one", "two"):
        member(name, password=PASSWORD)
    tries = [sign_in(name, "wrong") for name in ("one", " one", "ｏｎｅ", "one", "one")]
    assert tries == [200] * 4 + [429]
    assert (sign_in("one"), sign_in("two")) == (429, 302)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("one") == 302


def test_a_reset_link_works_once_lifts_a_lock_and_ends_tokens(client):
    key = token_create(member("one", password="forgotten"), "notebook")
    assert [sign_in("one") for _ in range(5)][-1] == 429
    (printed,) = run("account", "reset", "one", "--json")
    form = dict.fromkeys(["new_password1", "new_password2"], PASSWORD)
    client.post(client.get(printed["path"]).url, form)
    assert (sign_in("one"), token_authenticate(key)) == (302, None)
    assert "no longer works" in Client().get(printed["path"], follow=True).text
    with pytest.raises(InputError, match=r"no account 'onne'. Did you mean 'one'"):
        run("account", "reset", "onne")


def test_reloading_the_page_that_shows_an_invitation_makes_no_other(researcher):
    assert researcher.post(MEMBERS, {"action": "invite", "role": Role.EDITOR}).url == MEMBERS
    shown = ["/accounts/invitation/" in researcher.get(MEMBERS).text for _ in range(2)]
    assert (shown, Invitation.objects.count()) == ([True, False], 1)


def test_a_double_click_makes_one_invitation_or_token(researcher):
    def ticket(address):
        return re.search(r'name="ticket" value="(\w+)', researcher.get(address).text)[1]

    same = ticket(MEMBERS)
    links = [invite(researcher, ticket=each) for each in (same, same, ticket(MEMBERS))]
    assert (links[0] == links[1] != links[2], Invitation.objects.count()) == (True, 2)
    form = {"action": "token", "name": "notebook", "ticket": ticket("/accounts/")}
    pages = [researcher.post("/accounts/", form, follow=True).text for _ in range(2)]
    holder = token_authenticate(re.search(r"sg_\w+", pages[1])[0])
    assert holder.tokens.count() == 1


def test_no_one_can_take_a_name_or_address_with_which_another_signs_in(researcher):
    member("Éva", password=PASSWORD, email="eva@example.org")
    link = invite(researcher)
    for username, email in [("éva", ""), ("eva@example.org", ""), ("new", "EVA@example.org")]:
        page = Client().post(link, {"username": username, "email": email} | NEW)
        assert "Another account has this" in page.text
    form = {"action": "email", "email": "Eva@example.org"}
    assert "Another account has this" in researcher.post("/accounts/", form).text
    for own in ("me@example.org", "Me@example.org"):
        assert researcher.post("/accounts/", form | {"email": own}).status_code == 302
    assert sign_in("eva@example.org") == 302


def test_signing_in_works_by_email_and_in_any_case_but_guesses_nothing():
    member("Éva", password=PASSWORD, email="Eva@example.org")
    for name in ("ann", "Ann"):
        member(name, password=PASSWORD, email="lab@example.org")
    member("thief", password="another", email="ann")
    assert [sign_in(name) for name in ("éVA", " eva@EXAMPLE.org", "ann", "Ann")] == [302] * 4
    assert [sign_in(name) for name in ("ANN", "lab@example.org", "")] == [200] * 3


def test_every_name_for_an_account_shares_its_five_tries():
    member("One", password=PASSWORD, email="one@example.org")
    for names in (["One", "ONE", "one@example.org", "One@Example.org", "oNe"], ["x", "X"] * 3):
        assert [sign_in(name, "wrong") for name in names[:5]] == [200] * 4 + [429]
    assert sign_in("one@example.org") == 429


def reset_by(owner, username):
    pk = Membership.objects.get(project=project_get(), researcher__username=username).pk
    page = owner.post(MEMBERS, {"action": "reset", "member": pk}, follow=True).text
    return found[0] if (found := re.search(r"/accounts/reset/[\w/-]+", page)) else page


def test_an_owner_makes_a_reset_link_that_works_once(researcher):
    member("student", Role.EDITOR, password="forgotten")
    link, student = reset_by(researcher, "student"), Client()
    form = dict.fromkeys(["new_password1", "new_password2"], PASSWORD)
    student.post(student.get(link).url, form)
    assert "no longer works" in Client().get(link, follow=True).text
    assert sign_in("student") == 302
    student.force_login(Researcher.objects.get(username="student"))
    form = {"action": "reset", "member": Membership.objects.first().pk}
    assert student.post(MEMBERS, form).status_code == 403


def test_an_owner_cannot_reset_an_account_that_reaches_further(researcher):
    member("admin", Role.VIEWER, is_superuser=True)
    student, other = member("student", Role.VIEWER), project_create(name="Other", owner=None)
    early = reset_by(researcher, "student")
    student.memberships.create(project=other, role=Role.VIEWER)
    assert "no longer works" in Client().get(early, follow=True).text
    for name in ("admin", "student"):
        assert f"secondguess account reset {name}" in reset_by(researcher, name)

    owner = Researcher.objects.get(username="researcher")
    ownership = owner.memberships.create(project=other, role=Role.OWNER)
    link = reset_by(researcher, "student")
    assert "Choose a new password" in Client().get(link, follow=True).text
    ownership.delete()
    assert "no longer works" in Client().get(link, follow=True).text


def test_a_member_can_leave_but_the_last_owner_cannot(researcher):
    own, viewer = Membership.objects.get(), Client()
    viewer.force_login(student := member("student", Role.VIEWER))
    viewer.post("/accounts/", {"leave": own.pk})
    page = viewer.post("/accounts/", {"leave": student.memberships.get().pk}, follow=True)
    assert "You have left" in page.text
    assert "needs an owner" in researcher.post("/accounts/", {"leave": own.pk}, follow=True).text
    assert list(Membership.objects.all()) == [own]


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mails.append(b"".join(iter(self.rfile.readline, b".\r\n")).decode())
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_a_reset_link_is_mailed_once_and_says_nothing_of_other_addresses(client, settings):
    member("one", email="one@example.org")
    assert "sends no mail" in client.get("/accounts/forgotten/").text
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.mails = []
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.SENDS_MAIL, (settings.EMAIL_HOST, settings.EMAIL_PORT) = (
            True,
            server.server_address,
        )
        pages = {client.post("/accounts/forgotten/", {"email": "ONE@example.org"}).text}
        (mail,) = wait_until(lambda: server.mails, 20)
    sent_at = Researcher.objects.get().reset_sent_at
    for email in ("one@example.org", "nobody@example.org"):
        pages.add(client.post("/accounts/forgotten/", {"email": email}).text)
    assert (len(pages), Researcher.objects.get().reset_sent_at) == (1, sent_at)
    link = re.search(r"/accounts/reset/\S+", mail)[0]
    assert "Choose a new password" in client.get(link, follow=True).text


def test_the_demos_sign_in_is_random_and_works_only_on_the_machine(client, settings):
    password = demo_researcher_ensure()
    assert (sign_in("demo", password), sign_in("demo", password, REMOTE_ADDR="192.0.2.1")) == (
        302,
        200,
    )
    client.force_login(Researcher.objects.get(), settings.AUTHENTICATION_BACKENDS[-1])
    assert client.get("/").status_code == 200
    settings.PUBLIC_URL = "https://study.example.org"
    assert (sign_in("demo", password), client.get("/").status_code) == (200, 302)
    Researcher.objects.all().delete()
    settings.SECRET_KEY = "another installation's"
    assert demo_researcher_ensure() != password


def test_a_token_is_shown_once_and_can_be_revoked(researcher):
    page = researcher.post("/accounts/", {"action": "token", "name": "notebook"}, follow=True)
    holder = token_authenticate(key := re.search(r"sg_\w+", page.text)[0])
    assert page.redirect_chain
    assert key not in researcher.get("/accounts/").text
    researcher.post("/accounts/", {"revoke": holder.tokens.get().pk})
    assert token_authenticate(key) is None


def test_no_key_in_an_address_reaches_the_log(caplog, researcher):
    link = invite(researcher)
    Client(enforce_csrf_checks=True).post(link)
    lines = list(map(TokenHidingFormatter().format, caplog.records))
    assert "/accounts/invitation/…" in lines[-1]
    assert link not in lines[-1]
