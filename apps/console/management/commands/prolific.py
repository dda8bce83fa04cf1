import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.console import base
from apps.console.options.numbers import whole
from apps.recruiting.amounts import amounts_read
from apps.recruiting.money import SIGNS, minor_units
from apps.recruiting.prolific import approvals, bonuses, listings, status
from apps.recruiting.prolific.client import ProlificError
from apps.recruiting.prolific.spending import Spending
from apps.recruiting.prolific.syncing import listing_of
from apps.server.database import prepare_database
from apps.studies.models import Study
from apps.studies.services import study_get


class Command(base.ConsoleCommand):
    help = "Recruit and pay people on Prolific. Whatever spends money asks first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def add(name: str, help: str, *, asks: bool = False) -> ArgumentParser:
            action = actions.add_parser(name, help=help)
            action.add_argument("slug", metavar="SLUG")
            base.add_json(action)
            if asks:
                action.add_argument("--yes", action="store_true", help="spend without asking")
            return action

        draft = add("draft", "make or change the draft, and show its cost")
        draft.add_argument("--reward", required=True, metavar="AMOUNT", help="such as 2.50")
        draft.add_argument("--minutes", type=whole(1, 1000), help="default: our estimate")
        draft.add_argument("--currency", type=str.upper, choices=SIGNS, help="the account's")
        draft.add_argument("--description", help="what people read before they accept")
        add("publish", "publish the draft", asks=True)
        add("sync", "free the seats of returned and timed-out places, and show how it stands")
        add("places", "buy places for added or reopened seats", asks=True)
        add("approve", "approve everyone who has finished", asks=True)
        bonus = add("bonus", "pay a bonus, once to each person", asks=True)
        whom = bonus.add_mutually_exclusive_group(required=True)
        whom.add_argument("--amount", help="for everyone who has finished")
        whom.add_argument("--file", type=Path, help="with the columns annotator and amount")
        settle = add("settle", "look into bonuses whose payment got no clear reply")
        found = settle.add_mutually_exclusive_group()
        found.add_argument("--paid", action="store_true", help="record that they were paid")
        found.add_argument("--unpaid", action="store_true", help="record that they were not")
        for action in (bonus, settle):
            action.add_argument("--name", type=_name, default="bonus", help="default: bonus")

    def handle(self, *args: Any, action: str, slug: str, **options: Any) -> None:
        prepare_database()
        try:
            words, facts = self._act(action, study_get(slug), options)
        except ProlificError as error:
            raise CommandError(str(error)) from None
        self.report(words, facts, as_json=options["json"])

    def _act(self, action: str, study: Study, options: dict[str, Any]) -> tuple[str, Any]:
        if action == "draft":
            given = {key: options[key] for key in ("reward", "minutes", "currency", "description")}
            listing, cost, warnings = listings.draft_make(study, **given)
            self.say_warnings(warnings)
            words = (
                f"Draft {listing.remote_id}: {cost}\nNothing has been spent. Choose who may take "
                f"part on Prolific's pages, then run: secondguess prolific publish {study.slug}"
            )
            facts = {"id": listing.remote_id, "places": listing.places, "reward": listing.reward}
            return words, facts | {"currency": listing.currency, "cost": cost}
        if action == "sync":
            return _sync(study)
        if action == "settle":
            return _settle(study, options["name"], options["paid"], options["unpaid"])
        spending = self._spending(action, study, options)
        self.say_notes(spending.notes)
        if spending.carry_out is None:
            return spending.summary, {"spent": False, "summary": spending.summary}
        self.say(spending.summary)
        if not (options["yes"] or self._is_confirmed()):
            raise CommandError("Nothing was spent. To go ahead, answer yes or add --yes.")
        return spending.carry_out(), {"spent": True, "summary": spending.summary}

    def _spending(self, action: str, study: Study, options: dict[str, Any]) -> Spending:
        if action != "bonus":
            return {
                "publish": listings.publishing,
                "places": listings.raising_places,
                "approve": approvals.approving,
            }[action](study)
        currency, notes = listing_of(study).currency, list[str]()
        if options["file"]:
            amounts = amounts_read(options["file"], study, currency, notes)
        else:
            amounts = bonuses.for_all_who_finished(study, minor_units(options["amount"], currency))
        self.say_notes(notes)
        return bonuses.paying_bonuses(study, options["name"], amounts)

    def _is_confirmed(self) -> bool:
        if not sys.stdin.isatty():
            return False
        self.say("Type yes to spend this.")
        return sys.stdin.readline().strip().lower() == "yes"


def _sync(study: Study) -> tuple[str, Any]:
    status.listing_status_refresh(study)
    now = status.listing_status(study)
    assert now
    lines = [f"{now.id} is {now.status.lower()}, with {now.places} places at {now.reward}."]
    lines += [f"  {status.lower()}: {count}" for status, count in now.submissions.items()]
    return "\n".join(lines + now.notes), asdict(now)


def _settle(study: Study, name: str, paid: bool, unpaid: bool) -> tuple[str, Any]:
    if paid or unpaid:
        count = bonuses.bonuses_settle(study, name, was_paid=paid)
        return f"{count} recorded as {'paid' if paid else 'not paid'}.", {"settled": count}
    lines = bonuses.bonuses_in_doubt(study, name)
    advice = "Payments take some minutes to show. When you are sure, add --paid or --unpaid."
    words = "\n".join([*lines, advice]) if lines else f"No bonus named {name!r} is in doubt."
    return words, {"in_doubt": lines}


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", text):
        raise ArgumentTypeError(f"{text!r} should be up to 80 letters, digits, '-' and '_'")
    return text.lower()
