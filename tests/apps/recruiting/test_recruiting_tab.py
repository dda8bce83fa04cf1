"""Prolific from the Recruiting tab, against the stand-in."""

import html
import re

import pytest
from django.test import Client

from apps.accounts.models import Role
from apps.annotate.selectors import progress_of
from apps.fieldwork.seats import seats_change
from apps.fieldwork.views import prolific as views
from apps.recruiting.models import Spending
from tests.support import tiny
from tests.support.people import member
from tests.support.racing import at_once
from tests.support.working import sent

pytestmark = pytest.mark.django_db

TAB = "/studies/tiny/recruiting/"


class Tab:
    """The tab, as one researcher uses it. Each method gives the page that follows."""

    def __init__(self, username, role=Role.OWNER):
        self.client = Client()
        self.client.force_login(member(username, role))

    def read(self):
        return html.unescape(self.client.get(TAB).text)

    def press(self, action, **fields):
        return html.unescape(self.client.post(TAB, {"action": action, **fields}, follow=True).text)

    def confirm(self, page):
        return self.press("confirm", order=re.search('name="order" value="(.*?)"', page)[1])


@pytest.fixture
def ann(db):
    return Tab("ann")


def test_people_complete_return_and_are_screened_out(
    prolific, build_study, ann, client, begin, answer
):
    def arrive():
        submission = prolific.start()
        return submission, begin(study, submission["query"])

    def go_back(submission, address):
        link = re.search(r'href="(https://app.prolific.com[^"]*)"', client.get(address).text)[1]
        prolific.submit(submission, link)

    def complete():
        submission, address = arrive()
        answer(address, 1)
        answer(address, 0, 0, 0, 0, first=3)
        go_back(submission, address)
        return submission

    def free_seats():
        return sum(cell.free for cell in progress_of(study))

    checks = {"comprehension": [tiny.COMPREHENSION]}
    study = build_study(recruiting={"platform": "prolific"}, checks=checks)
    assert "nothing has been spent" in ann.press("draft", reward="1.50", minutes=10)
    cost = ann.press("publish")
    assert "2 places at £1.50 for 10 minutes, £3.00 in rewards and £4.20" in cost
    assert prolific.study["status"] == "UNPUBLISHED"
    assert "The study is published. On Prolific it is active." in ann.confirm(cost)
    study.refresh_from_db()

    first = complete()
    assert (first["study_code"], first["return_requested"]) == (study.completion_code, None)

    leaver, _ = arrive()
    prolific.give_back(leaver)
    assert free_seats() == 0
    assert "<dt>Returned</dt><dd>1</dd>" in ann.press("sync")
    assert free_seats() == 1

    screened, address = arrive()
    answer(address, 0, 0)
    go_back(screened, address)
    assert (screened["study_code"], free_seats()) == (study.return_code, 1)
    assert screened["return_requested"]
    cost = ann.press("approve")
    assert "Approve 1 annotator(s) who finished: £1.50 in rewards, and about £2.10" in cost
    assert "1 did not finish, and have been asked to return" in cost
    ann.confirm(cost)
    prolific.give_back(screened)

    # Prolific took the study for full when the last place was submitted, and must be reopened.
    assert "reopens it only when it gains a place" in ann.press("sync")
    assert "It has 3 places, and is active." in ann.confirm(ann.press("places"))
    second = complete()
    ann.confirm(ann.press("approve"))
    page = ann.confirm(ann.press("bonus", amount="0.30", name="Thanks"))

    people = [first, leaver, screened, second]
    assert [each["status"] for each in people] == ["APPROVED", "RETURNED", "RETURNED", "APPROVED"]
    assert [each["bonus_payments"] for each in people] == [[30], [], [], [30]]
    assert (prolific.rewards_paid, free_seats(), page.count(" UTC, by ann. ")) == (300, 0, 5)


@pytest.mark.journey
@pytest.mark.django_db(transaction=True)
def test_double_clicks_and_a_second_owner_spend_once(prolific, study, ann, finish):
    bob = Tab("bob")

    def confirm_together(action, **fields):
        """Both see the cost and click twice, and then one goes back and confirms again."""
        shown = [(tab, tab.press(action, **fields)) for tab in (ann, bob)]
        at_once(lambda each: each[0].confirm(each[1]), shown * 2)
        assert "has not been sent a second time" in ann.confirm(shown[0][1])
        assert "Nothing to pay" in bob.press(action, **fields)

    at_once(lambda tab: tab.press("draft", reward="1.50", minutes=10), [ann, bob])
    study.refresh_from_db()
    assert prolific.study["completion_codes"][1]["code"] == study.return_code
    before = len(prolific.calls)
    confirm_together("publish")
    finish(study, prolific.accept("AWAITING REVIEW")["query"])
    seats_change(study, 3)
    prolific.approves_at_once = False
    confirm_together("places")
    confirm_together("approve")
    confirm_together("bonus", amount="1", name="bonus")

    for part in ("/transition/", "PATCH", "bulk-approve", "/pay/"):
        assert sum(part in call for call in prolific.calls[before:]) == 1
    assert (Spending.objects.count(), prolific.spent) == (4, 100)


def test_a_cost_that_has_changed_is_shown_again_and_not_spent(prolific, study, ann, finish):
    ann.press("draft", reward="1.50", minutes=10)
    shown = ann.press("publish")
    prolific.study["reward"] = 500
    shown = ann.confirm(shown)
    assert all(words in shown for words in ("nothing was spent", "£20.00 in rewards"))
    assert (prolific.study["status"], Spending.objects.count()) == ("UNPUBLISHED", 0)
    ann.confirm(shown)

    finish(study, prolific.accept("AWAITING REVIEW")["query"])
    stale = [ann.press("approve"), ann.press("bonus", amount="1", name="bonus")]
    finish(study, prolific.accept("AWAITING REVIEW")["query"])
    assert "Approve 2 annotator(s) who finished" in ann.confirm(stale[0])
    assert "to 2 annotator(s), at most £1.00 each" in ann.confirm(stale[1])
    assert "not valid" in ann.press("confirm", order="made up")
    assert prolific.rewards_paid == prolific.spent == 0


def test_a_bonus_in_doubt_is_settled_and_a_stale_page_settles_nothing(prolific, ann, take_part):
    def pay_without_a_reply():
        file = sent("pay.csv", f"annotator,amount\n{person['participant_id']},0.40\n")
        page = ann.confirm(ann.press("bonus", file=file, name="late"))
        assert "may or may not have been paid" in page
        return {"name": "late", "batch": re.search('name="batch" value="(.*?)"', page)[1]}

    person = take_part()
    prolific.fail("/pay/", 500)
    first = pay_without_a_reply()
    assert "Prolific shows £0.00 in bonuses" in ann.press("settle", **first)
    assert "1 recorded as not paid" in ann.press("settle", finding="not paid", **first)

    prolific.fail("/pay/", None, after_acting=True)
    second = pay_without_a_reply()
    assert "no longer unconfirmed" in ann.press("settle", finding="not paid", **first)
    assert "Prolific shows £0.40 in bonuses" in ann.press("settle", **second)
    under_way = Spending.objects.create(study=person["annotator"].study, key="k", by="bob")
    assert "still being sent" in ann.press("settle", finding="not paid", **second)
    under_way.delete()
    ann.press("settle", finding="paid", **second)
    assert "no one to pay" in ann.press("bonus", amount="0.40", name="late")
    assert person["bonus_payments"] == [40]


def test_what_was_earned_is_paid_from_the_tab(prolific, build_study, ann, finish):
    design = {"questions": ["accuracy"], "bonus_per_correct": 0.25}
    study = build_study(recruiting={"platform": "prolific", "currency": "GBP"}, design=design)
    ann.press("draft", reward="1.50", minutes=10)
    ann.confirm(ann.press("publish"))
    earner = finish(study, prolific.start()["query"])
    ann.confirm(ann.press("earned"))
    assert prolific.spent == earner.bonus_earned > 0


def test_only_owners_of_allowed_projects_spend(prolific, take_part, ann, settings):
    take_part()
    editor, cost = Tab("eve", Role.EDITOR), ann.press("approve")
    page = editor.press("sync")
    assert ("4 at £1.50" in page, 'value="approve"' in page) == (True, False)
    for action in set(views.ACTIONS) - {"sync", "stop"}:
        assert "This is for the project’s owners" in editor.press(action)
    assert "This is for the project’s owners" in editor.confirm(cost)

    settings.PROLIFIC_PROJECTS = ["another"]
    assert "not among SECONDGUESS_PROLIFIC_PROJECTS" in ann.confirm(cost)
    assert prolific.rewards_paid == 0
    settings.PROLIFIC_PROJECTS = ["another", "lab"]
    ann.confirm(cost)
    assert prolific.rewards_paid == 150


def test_the_tab_says_what_is_missing_and_keeps_a_refused_form(prolific, study, ann, settings):
    page = ann.press("draft", reward="2", minutes=10, project="c" * 24, description="My words")
    assert all(words in page for words in ("project: There is no such project", "My words"))
    for setting, variable in [("PUBLIC_URL", "SECONDGUESS_URL"), ("PROLIFIC_TOKEN",) * 2]:
        setattr(settings, setting, "")
        page = ann.read()
        assert (f"set <code>{variable}" in page, "Create the draft" in page) == (True, False)


def test_a_slow_prolific_gets_a_message_and_can_be_stopped_later(
    prolific, published, ann, monkeypatch
):
    monkeypatch.setattr(views, "PAGE_SECONDS", 0.1)
    prolific.stall("/studies/")
    assert "Prolific did not answer within 0.1 s." in ann.press("approve")
    prolific.stalls.clear()

    prolific.fail("/transition/", 503)
    ann.client.post("/studies/tiny/live/", {"action": "close"})
    assert "The study is closed, but on Prolific it is active" in ann.read()
    assert "On Prolific it is completed." in ann.press("stop")
