import sys
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.console import base
from apps.console.options.numbers import int_between
from apps.recruiting.amounts import amounts_read
from apps.recruiting.money import CURRENCY_SYMBOLS
from apps.recruiting.prolific import approvals, bonuses, listings, places, proposals, status
from apps.recruiting.prolific.client import ProlificClient, ProlificError
from apps.recruiting.prolific.proposals import SpendingProposal
from apps.server.database import prepare_database
from apps.studies.models import Study
from apps.studies.services import study_get
from ml.errors import InputError


class Command(base.ConsoleCommand):
    help = "Recruit and pay annotators on Prolific, with a confirmation before any spending."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def add(name: str, help: str, *, needs_confirmation: bool = False) -> ArgumentParser:
            action = actions.add_parser(name, help=help)
            action.add_argument("slug", metavar="SLUG")
            base.add_json_option(action)
            if needs_confirmation:
                action.add_argument(
                    "--yes", action="store_true", help="spend without asking for confirmation"
                )
            return action

        draft = add("draft", "create or update the draft on Prolific, and show its cost")
        draft.add_argument(
            "--reward",
            required=True,
            metavar="AMOUNT",
            help="the reward for each annotator, such as 2.50",
        )
        draft.add_argument(
            "--minutes",
            type=int_between(1, 1000),
            help="the completion time that Prolific shows; default: the study's estimate",
        )
        draft.add_argument(
            "--currency",
            type=str.upper,
            choices=CURRENCY_SYMBOLS,
            help="the expected currency; a draft in any other is refused",
        )
        draft.add_argument(
            "--description", help="the description that annotators read before they accept"
        )
        draft.add_argument(
            "--project",
            metavar="ID",
            help="the id of the project on Prolific; default: your first project there",
        )
        add("publish", "publish the draft", needs_confirmation=True)
        add(
            "sync",
            "free the seats of returned and timed-out places, and show the status on Prolific",
        )
        add("places", "buy places for added or reopened seats", needs_confirmation=True)
        add("approve", "approve everyone who has finished", needs_confirmation=True)
        bonus = add(
            "bonus",
            "pay a bonus, once to each annotator: by default, what they earned for correct answers",
            needs_confirmation=True,
        )
        recipients = bonus.add_mutually_exclusive_group()
        recipients.add_argument("--amount", help="the amount to pay everyone who has finished")
        recipients.add_argument(
            "--file", type=Path, help="a table of bonuses, with the columns annotator and amount"
        )
        settle = add("settle", "review bonuses whose payment Prolific did not confirm")
        found = settle.add_mutually_exclusive_group()
        found.add_argument("--paid", action="store_true", help="record that they were paid")
        found.add_argument("--unpaid", action="store_true", help="record that they were not")
        bonus.add_argument(
            "--name",
            type=_bonus_name,
            help="the name of the bonus; default: earned, or bonus with --amount or --file",
        )
        settle.add_argument(
            "--name",
            type=_bonus_name,
            default="bonus",
            help="the name of the bonus; default: bonus",
        )

    def handle(self, *args: Any, action: str, slug: str, **options: Any) -> None:
        prepare_database()
        try:
            message, data = self._run_action(action, study_get(slug), options)
        except ProlificError as error:
            raise CommandError(str(error)) from None
        self.print_result(message, data, as_json=options["json"])

    def _run_action(self, action: str, study: Study, options: dict[str, Any]) -> tuple[str, Any]:
        if action == "draft":
            keys = ("reward", "minutes", "currency", "description", "project")
            given = {key: options[key] for key in keys}
            listing, cost, warnings = listings.draft_make(study, **given)
            self.log_warnings(warnings)
            message = (
                f"Draft {listing.remote_id}: {cost}\nNothing has been spent. Choose who is "
                "eligible on Prolific's website, then run: secondguess prolific publish "
                f"{study.slug}"
            )
            data = {"id": listing.remote_id, "places": listing.places, "reward": listing.reward}
            return message, data | {
                "currency": listing.currency,
                "cost": cost,
                "project": listing.project,
            }
        if action == "sync":
            return _sync(study)
        if action == "settle":
            return _settle(study, options["name"], options["paid"], options["unpaid"])
        proposal = _propose(action, study, options, notes := list[str]())
        self.log_notes(notes + proposal.notes)
        if proposal.execute is None:
            return proposal.summary, {"spent": False, "summary": proposal.summary}
        self.log(proposal.summary)
        key = proposals.confirmation_key(study, proposal)
        if options["yes"]:
            outcome = proposals.spend(study, proposal, key, by=base.ACTOR)
        elif self._is_confirmed():
            outcome = proposals.spend_if_unchanged(
                study,
                lambda: _propose(action, study_get(study.slug), options, []),
                key,
                by=base.ACTOR,
            )
        else:
            raise CommandError("Nothing was spent. To go ahead, answer yes or add --yes.")
        return outcome, {"spent": True, "summary": proposal.summary}

    def _is_confirmed(self) -> bool:
        if not sys.stdin.isatty():
            return False
        self.log("Type yes to spend this.")
        return sys.stdin.readline().strip().lower() == "yes"


def _propose(
    action: str, study: Study, options: dict[str, Any], notes: list[str]
) -> SpendingProposal:
    if action != "bonus":
        return {
            "publish": listings.propose_publishing,
            "places": places.propose_more_places,
            "approve": approvals.propose_approvals,
        }[action](study)
    name, currency = "bonus", bonuses.currency_of(study, ProlificClient())
    if options["file"]:
        amounts = amounts_read(options["file"], study, currency, notes)
    elif options["amount"] is None:
        name, amounts = "earned", bonuses.amounts_earned(study, currency)
    else:
        amounts = bonuses.amounts_for_finishers(study, options["amount"], currency)
    return bonuses.propose_bonuses(study, options["name"] or name, amounts)


def _sync(study: Study) -> tuple[str, Any]:
    status.listing_status_refresh(study)
    current = status.listing_status(study)
    assert current
    lines = [
        f"{current.id} is {current.status.lower()}, with {current.places} places at "
        f"{current.reward}."
    ]
    lines += [f"  {status.lower()}: {count}" for status, count in current.submissions.items()]
    spent = ["{at}, {by}: {summary} {outcome}".format(**each) for each in current.spending]
    return "\n".join(lines + current.notes + spent), asdict(current)


def _settle(study: Study, name: str, paid: bool, unpaid: bool) -> tuple[str, Any]:
    if paid or unpaid:
        count = bonuses.bonuses_settle(study, name, was_paid=paid, by=base.ACTOR)
        return f"{count} recorded as {'paid' if paid else 'not paid'}.", {"settled": count}
    lines = bonuses.bonuses_describe(study, bonuses.bonuses_in_doubt(study, name), ProlificClient())
    advice = (
        "Payments take a few minutes to appear on Prolific. When you are sure, add --paid or "
        "--unpaid."
    )
    message = "\n".join([*lines, advice]) if lines else f"No bonus named {name!r} is unconfirmed."
    return message, {"in_doubt": lines}


def _bonus_name(text: str) -> str:
    try:
        return bonuses.bonus_name(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None
