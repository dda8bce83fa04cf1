"""The R script that fits lme4's mixed models to responses.csv, with a study's settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..conditions import CONDITIONS, condition_order
from .values import SIMULATED

_SCRIPT = Path(__file__).with_name("analysis.R")


def r_script(
    primary: Sequence[Sequence[str]] = (),
    is_simulated: bool = False,
    *,
    ratings: Sequence[str] = (),
    has_looks: bool = False,
) -> bytes:
    """Return analysis.R.

    Each of `primary` is a question, a metric, a and b, for the difference b − a. `ratings` names
    the columns that get a linear model.
    """
    settings = {
        "primary": f"list({', '.join(map(_r_vector, primary))})",
        "ratings": _r_vector(ratings),
        "condition_order": _r_vector(_conditions_that_come_first()),
        "is_simulated": "TRUE" if is_simulated else "FALSE",
        "has_looks": "TRUE" if has_looks else "FALSE",
    }
    lines = [f"# {SIMULATED}.", "#"] * is_simulated
    for line in _SCRIPT.read_text(encoding="ascii").splitlines():
        name = line.partition(" <- ")[0]
        lines.append(f"{name} <- {settings[name]}" if name in settings else line)
    return "\n".join([*lines, ""]).encode("ascii")


def _conditions_that_come_first() -> list[str]:
    """Return the built-in conditions that stand before all of a researcher's own."""
    first = (name for name in CONDITIONS if condition_order(name) < condition_order(""))
    return sorted(first, key=condition_order)


def _r_vector(texts: Iterable[str]) -> str:
    strings = ['"' + "".join(map(_r_character, text)) + '"' for text in texts]
    return f"c({', '.join(strings)})" if strings else "character()"


def _r_character(char: str) -> str:
    """Return a character as ASCII inside an R string, so that every locale reads it alike."""
    if char.isascii() and char.isprintable() and char not in '"\\':
        return char
    # R's strings cannot hold NUL or a lone surrogate.
    is_valid = char != "\0" and not "\ud800" <= char <= "\udfff"
    return f"\\U{{{ord(char) if is_valid else 0xFFFD:04X}}}"
