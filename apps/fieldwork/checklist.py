"""The launch checklist: what is not ready for annotators. It informs, and blocks nothing."""

import functools
import ipaddress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from apps.annotate.models import Trial
from apps.corpora.readings import changes_since
from apps.installation.models import InstallationState
from apps.results.setups import study_setup
from apps.studies.models import ImportedStudy, Study
from ml.conditions import condition_full_title
from ml.results.audits import leaking_conditions
from ml.results.word_audits import FaithfulnessAudit, faithfulness_audits
from ml.study.documents import parse_document

RECENT_BACKUP = timedelta(hours=24)
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".test")


@dataclass(frozen=True)
class ChecklistEntry:
    title: str
    state: Literal["ready", "not ready", "unknown"]
    text: str
    command: str = ""
    """The command that the text ends by naming."""
    link_text: str = ""
    path: str = ""


def launch_checklist(study: Study | ImportedStudy) -> list[ChecklistEntry]:
    """Return a study's checklist, which is empty if no person will come to it."""
    if isinstance(study, ImportedStudy) or study.is_simulated or study.state == "closed":
        return []
    audited = [_leaks(study), *_faithfulness(study)]
    return [_address(), _contact(study), _files(study), *audited, _backup(study)]


def checklist_text(study: Study) -> str:
    """Return the entries that are not ready, as lines to add to a command's output."""
    return "".join(
        f"\nNot ready: {entry.title}. {entry.text} {entry.command}".rstrip()
        for entry in launch_checklist(study)
        if entry.state == "not ready"
    )


def _address() -> ChecklistEntry:
    entry, url = functools.partial(ChecklistEntry, "Public address"), settings.PUBLIC_URL
    remedy = (
        "Put an HTTPS proxy or a tunnel in front of the server, and set SECONDGUESS_URL to its "
        "address. With Compose, set SECONDGUESS_DOMAIN and start the https profile."
    )
    if not url:
        return entry(
            "not ready",
            f"The server has no public address, so links work only on this machine. {remedy}",
        )
    if _is_local(urlsplit(url).hostname or ""):
        return entry("not ready", f"{url} cannot be reached from the internet. {remedy}")
    if urlsplit(url).scheme != "https":
        return entry("not ready", f"{url} sends links and answers unencrypted. {remedy}")
    return entry("ready", f"Links start with {url}. Test a link from another network.")


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def _contact(study: Study) -> ChecklistEntry:
    entry = functools.partial(ChecklistEntry, "Contact")
    if study.pages.contact:
        return entry("ready", "The consent page and the last page say how to reach you.")
    problem = "The pages have no section that tells annotators how to reach you."
    if study.opened_at:
        remedy = (
            "An open study never changes, so give your contact details wherever you post its link."
        )
        return entry("not ready", f"{problem} {remedy}")
    text = f"{problem} Add your contact details to the study's pages, and build the study again."
    if not study.draft:
        return entry("not ready", text)
    path = reverse("builder:edit", args=[study.slug]) + "#id_pages-contact"
    return entry("not ready", text, link_text="Add contact details", path=path)


def _files(study: Study) -> ChecklistEntry:
    entry, draft = functools.partial(ChecklistEntry, "Files"), study.draft
    if not (draft and draft.job):
        known = (
            f"The study was built from the command line on {study.created_at:%Y-%m-%d}, and the "
            "server cannot see whether its files have changed since."
        )
        effect = "is refused" if study.opened_at else "replaces the study"
        advice = f"Building it again {effect} if they have changed, and otherwise does nothing:"
        return entry("unknown", f"{known} {advice}", command="secondguess study build FILE")
    link = {"link_text": "Build it again", "path": reverse("builder:edit", args=[study.slug])}
    if not study.opened_at and (not draft.is_built or draft.has_unfinished_changes):
        return entry("not ready", "The study's design has changed since the last build.", **link)
    changes = changes_since(draft.readings, study.project_id, parse_document(draft.text))
    # An open study has its own copy of what it shows, so its files may be deleted.
    if not (said := [c.description for c in changes if not (study.opened_at and c.is_deletion)]):
        return entry("ready", "No file has changed since the study was built.")
    problem = f"{' '.join(said)} The study shows the earlier contents."
    if study.opened_at:
        return entry(
            "not ready", f"{problem} To use the new files, close the study and make a copy."
        )
    return entry("not ready", problem, **link)


def _leaks(study: Study) -> ChecklistEntry:
    entry = functools.partial(ChecklistEntry, "Leakage")
    if not (leaking := _audits(study.pk, study.created_at)[0]):
        return entry("ready", "The audit found no condition that leaks the model’s output.")
    remedy = "report it with the results" if study.opened_at else "change the design"
    return entry(
        "not ready",
        f"In {', '.join(map(condition_full_title, leaking))}, the model’s output can be inferred "
        f"without reading the item. Unless that is intended, {remedy}.",
        link_text="See the audit",
        path=reverse("results:audit", args=[study.slug]) + "#leakage",
    )


def _faithfulness(study: Study) -> list[ChecklistEntry]:
    """Return the entry for faithfulness, unless no condition but a placebo was measured."""
    audits = [a for a in _audits(study.pk, study.created_at)[1] if a.verdict != "placebo"]
    if not audits:
        return []
    entry = functools.partial(ChecklistEntry, "Faithfulness")
    path = reverse("results:audit", args=[study.slug]) + "#faithfulness"
    link = {"link_text": "See the audit", "path": path}

    def titles(*verdicts: str) -> str:
        return ", ".join(condition_full_title(a.condition) for a in audits if a.verdict in verdicts)

    if poor := titles("no_better", "mixed"):
        remedy = "report it with the results" if study.opened_at else "change the design"
        text = f"In {poor}, the marked words are not clearly more faithful than random words."
        return [entry("not ready", f"{text} Unless that is intended, {remedy}.", **link)]
    if undecided := titles("undecided"):
        text = (
            f"There are too few items to tell whether the words marked in {undecided} are more "
            "faithful than random words."
        )
        return [entry("unknown", text, **link)]
    return [
        entry(
            "ready", f"In {titles('better')}, the marked words are more faithful than random words."
        )
    ]


@functools.lru_cache(maxsize=256)
def _audits(study_id: int, created_at: datetime) -> tuple[list[str], list[FaithfulnessAudit]]:
    """Return the leaking conditions and the faithfulness audits, once for each build.

    Finding them reads every card, and cards never change.
    """
    setup = study_setup(Study.objects.get(pk=study_id))
    return leaking_conditions(setup), faithfulness_audits(setup)


def _backup(study: Study) -> ChecklistEntry:
    entry = functools.partial(ChecklistEntry, "Backup")
    remedy, command = "On the server, run:", "secondguess backup FILE"
    if (backed_up_at := InstallationState.load().backed_up_at) is None:
        return entry("not ready", f"No backup has been made. {remedy}", command)
    latest = f"The latest backup is from {backed_up_at:%Y-%m-%d %H:%M} UTC"
    if backed_up_at < study.created_at:
        return entry("not ready", f"{latest}, before this study was built. {remedy}", command)
    answers = Trial.objects.filter(annotator=OuterRef("pk"), answered_at__gt=backed_up_at)
    # Leaving out those who had finished spares reading their answers.
    people = study.annotators.exclude(finished_at__lte=backed_up_at).filter(Exists(answers)).count()
    if not people:
        return entry("ready", f"{latest}, and no one has answered since.")
    text = f"{latest}, and {people:,} {'person has' if people == 1 else 'people have'} answered"
    if timezone.now() - backed_up_at < RECENT_BACKUP:
        return entry("ready", f"{text} since.")
    return entry("not ready", f"{text} since. {remedy}", command)
