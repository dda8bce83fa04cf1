"""Parsing a language model's reply into one of the choices."""

import re
from collections.abc import Sequence

_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)
_VERDICT = re.compile(r"\banswer\W{0,3}(?::|\bis\b)")
_NEGATION = re.compile(r"(\b(not|no|never|neither|non)|n['’]t)\b")


def choice_in(reply: str, names: Sequence[str]) -> int | None:
    """Return the index of the one choice that the reply names without negation, or None.

    Guessing any further would overstate the model's score.
    """
    said = _plain(_THINKING.sub("", reply))
    keys = [_plain(name) for name in names]
    for part in (said, _VERDICT.split(said)[-1], said.strip().partition("\n")[0]):
        for bare in (part.strip(), part.strip(" \n.!*\"'`“”‘’:")):
            if bare in keys:
                return keys.index(bare)
    # Longer choices are matched first, so that "not spam" is not taken for "spam".
    either = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])")
    said = _VERDICT.split(said)[-1]
    named = set(pattern.findall(said))
    is_negated = _NEGATION.search(pattern.sub(" ", said))
    return keys.index(named.pop()) if len(named) == 1 and not is_negated else None


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+|_", " ", text).casefold().strip()
