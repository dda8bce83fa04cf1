from contextlib import suppress

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from apps.recruiting.money import format_major_units, parse_minor_units
from apps.recruiting.prolific import bonuses, listings
from ml.errors import InputError
from tests.support.racing import at_once

pytestmark = pytest.mark.django_db(transaction=True)

BONUS = ("bonus", "--amount", "0.30")


def test_a_bonus_needs_a_yes_and_reaches_each_person_once(prolific, command, take_part):
    first = take_part()
    with pytest.raises(CommandError, match="Nothing was spent"):
        command(*BONUS)
    assert prolific.spent == 0

    assert "£0.30, and £0.42 with Prolific's fee" in command(*BONUS, "--yes")["summary"]
    later = take_part()
    assert [command(*BONUS, "--yes")["spent"] for _ in range(2)] == [True, False]
    command("bonus", "--amount", "1", "--name", "top-up", "--yes")

    assert first["bonus_payments"] == later["bonus_payments"] == [30, 100]


def test_two_terminals_that_both_say_yes_pay_once(prolific, published, take_part):
    amounts = {take_part()["annotator"].pk: 30 for _ in range(3)}

    def confirm(spending):
        with suppress(InputError):
            spending.execute()

    at_once(confirm, [bonuses.propose_bonuses(published, "bonus", amounts) for _ in range(4)])
    assert prolific.spent == 90


@pytest.mark.parametrize("status", [None, 429, 500])
@pytest.mark.parametrize("was_paid", [True, False])
def test_after_an_unclear_reply_a_person_decides(prolific, command, take_part, status, was_paid):
    take_part()
    prolific.fail("/pay/", status, after_acting=was_paid)
    with pytest.raises(CommandError, match="may or may not have been paid"):
        command(*BONUS, "--yes")
    assert not command(*BONUS, "--yes")["spent"]
    (doubt,) = command("settle")["in_doubt"]
    assert f"Prolific shows £0.{3 * was_paid}0 in bonuses" in doubt

    command("settle", "--paid" if was_paid else "--unpaid")
    command(*BONUS, "--yes")
    assert prolific.spent == 30


def test_a_refused_payment_can_be_tried_again(prolific, command, take_part):
    take_part()
    prolific.fail("/pay/", 400, {"error": {"detail": "Not enough funds."}})
    with pytest.raises(CommandError, match=r"Not enough funds.*were not paid"):
        command(*BONUS, "--yes")
    command(*BONUS, "--yes")
    assert prolific.spent == 30


def test_nothing_is_paid_if_prolific_reads_the_amounts_otherwise(prolific, command, take_part):
    take_part()
    prolific.fail("/bonus-payments/", 201, {"id": "1", "amount": 3000, "total_amount": 4200})
    with pytest.raises(CommandError, match=r"read £0.30 of bonuses as £30.00"):
        command(*BONUS, "--yes")
    assert not any("/pay/" in call for call in prolific.calls)


def test_amounts_come_from_a_spreadsheet(prolific, command, take_part, tmp_path):
    people = [take_part() for _ in range(3)]
    names = [people[0]["annotator"], people[1]["participant_id"].upper(), people[2]["annotator"]]
    rows = "Annotator;Amount\r\n{};£1,5\r\n{};2\r\n{};\r\n".format(*names)
    (tmp_path / "pay.csv").write_text(rows, encoding="utf-8-sig")
    command("bonus", "--file", tmp_path / "pay.csv", "--yes")
    assert [each["bonus_payments"] for each in people] == [[150], [200], []]


@pytest.mark.parametrize(
    ("row", "said"), [("{},-1", "not an amount"), ("{},1", "earlier row"), ("x,1", "no annotator")]
)
def test_one_bad_row_pays_no_one(prolific, command, take_part, tmp_path, row, said):
    good, other = (take_part()["annotator"] for _ in range(2))
    row = row.format(good if said == "earlier row" else other)
    (tmp_path / "pay.csv").write_text(f"annotator,amount\n{good},1\n{row}\n")
    with pytest.raises(InputError, match=rf"pay.csv, line 3: .*{said}"):
        command("bonus", "--file", tmp_path / "pay.csv", "--yes")
    assert prolific.spent == 0


@given(st.integers(0, 10**7))
def test_an_amount_reads_back_as_it_was_written(pence):
    assert parse_minor_units(format_major_units(pence), "GBP") == pence


@pytest.mark.parametrize("currency", ["GBP", "USD"])
def test_the_bonus_for_right_answers_is_paid_once_and_only_in_its_currency(
    prolific, command, build_study, finish, currency
):
    design = {"questions": ["accuracy"], "annotators": 2, "bonus_per_correct": 0.25}
    study = build_study(recruiting={"platform": "prolific", "currency": currency}, design=design)
    warnings = " ".join(listings.draft_make(study, reward="1.50")[2])
    assert ("2.00, before fees" in warnings, "promised" in warnings) == (True, currency == "USD")
    command("publish", "--yes")
    submissions = [prolific.accept("AWAITING REVIEW") for _ in range(2)]
    for answer, submission in enumerate(submissions):
        finish(study, submission["query"], answer)
    if currency == "USD":
        with pytest.raises(InputError, match="promised a bonus in USD"):
            command("bonus", "--yes")
        return
    command(*BONUS, "--yes")
    assert [command("bonus", "--yes")["spent"] for _ in range(2)] == [True, False]
    owed = [30 + 25 * study.items.filter(gold=answer).count() for answer in (0, 1)]
    assert [sum(each["bonus_payments"]) for each in submissions] == owed


def test_a_study_with_no_bonus_needs_an_amount(command, published):
    with pytest.raises(InputError, match="Give --amount or --file"):
        command("bonus", "--yes")
