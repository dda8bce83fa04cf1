"""The action `study edits`, which lists the follow-ups that a language model wrote."""

from dataclasses import asdict

from apps.studies.models import Study
from apps.studies.transcripts import strike_line, study_follow_ups
from ml.errors import InputError

from ..base import CommandResult


def run_action(study: Study) -> CommandResult:
    if not (listings := study_follow_ups(study)):
        raise InputError(f'The study {study.slug!r} has no follow-ups from [edits] kind = "llm".')
    lines, shown_rows = [], {each.row for each in listings if each.state == "shown"}
    previous = None
    for each in sorted(listings, key=lambda each: each.row not in shown_rows):
        if each.row != previous:
            original = _printable(" / ".join(each.original))
            lines += ["", f"Row {each.row} [{each.original_output}] {original}"]
        lines.append(f"  {each.state:11}{each.id} [{each.output or '–'}] {_printable(each.text)}")
        previous = each.row
    if not study.opened_at:
        example = [each.id for each in listings if each.state == "struck"] or [listings[0].id]
        lines += ["", "To strike some out, list their ids in [edits] and build again, as in:"]
        lines.append(strike_line(example))
    return "\n".join(lines[1:]), {"slug": study.slug, "follow_ups": list(map(asdict, listings))}


def _printable(text: str) -> str:
    """Return a model's text on one line, without characters that would control the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
