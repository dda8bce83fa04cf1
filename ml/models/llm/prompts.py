"""Filling in a prompt, so that an item's text is only ever text."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from ...errors import InputError, quoted, suggestion

TEXT = "text"
OPTIONS = "options"

CONTROL_TOKENS = re.compile(
    r"<[|｜][^<>\s]{1,60}[|｜]>|</?(?:s|think|thinking|thought|pad|bos|eos|start_of_turn|end_of_turn)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT)\]|<</?SYS>>"
)
"""The tokens with which common chat formats mark turns. Servers obey them even inside a message."""

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")

Defuse = Callable[[str], str]


def defused(text: str, tokens: re.Pattern[str] = CONTROL_TOKENS) -> str:
    """Return the text with a space inside each control token, which makes it ordinary text."""
    return tokens.sub(lambda token: f"{token[0][:-1]} {token[0][-1]}", text)


@dataclass(frozen=True)
class FilledPrompt:
    text: str
    starts: Sequence[tuple[str, int]]
    """The name of each placeholder, and where its value starts in the text."""


def fill(template: str, values: Mapping[str, str]) -> FilledPrompt:
    """Replace the placeholders in one pass, so that braces within a value mean nothing."""
    text, starts, end = "", [], 0
    for found in _BRACES.finditer(template):
        text, end = text + template[end : found.start()], found.end()
        if found[1] in values:
            starts.append((found[1], len(text)))
            text += values[found[1]]
        else:
            text += found[0][0] if found[1] is None else found[0]
    return FilledPrompt(text + template[end:], starts)


def placeholders(template: str) -> list[str]:
    return [found[1] for found in _BRACES.finditer(template) if found[1] is not None]


def check_placeholders(key: str, template: str, known: Collection[str]) -> None:
    """Refuse a misspelt placeholder. Other text in braces, such as JSON, stays as it is."""
    for name in placeholders(template):
        if name not in known and re.fullmatch(r"[\w .-]+", name):
            raise InputError(
                f"{key}: there is no placeholder {quoted([name])}. {suggestion(name, known)} For "
                "braces that the model should read, write them twice."
            )


@dataclass(frozen=True)
class ItemFields:
    """The names by which a prompt can ask for an item's texts."""

    headings: Sequence[str]
    """A heading for each text, or nothing if the study does not name its fields."""
    count: int

    @property
    def names(self) -> list[str]:
        """The placeholder of each text. They are private, so that any heading can be used."""
        return [f"\0{index}" for index in range(self.count)]

    @property
    def titles(self) -> Sequence[str]:
        return self.headings or (["Text"] if self.count == 1 else ["Text 1", "Text 2"])

    @property
    def listing(self) -> str:
        """A template that gives every text under its heading."""
        titles = (title.replace("{", "{{").replace("}", "}}") for title in self.titles)
        return "\n".join(f"{t}: {{{name}}}" for t, name in zip(titles, self.names, strict=True))

    @property
    def public(self) -> dict[str, str]:
        """The template behind each placeholder that a researcher may write."""
        own = self.headings or [f"{TEXT}_{n + 1}" for n in range(self.count) if self.count > 1]
        whole = self.listing if self.count > 1 else f"{{{self.names[0]}}}"
        return {TEXT: whole} | {key: f"{{{n}}}" for key, n in zip(own, self.names, strict=False)}

    def expand(self, template: str) -> str:
        """Return a researcher's template with the private placeholders in place of theirs."""
        public = self.public
        return _BRACES.sub(lambda found: public.get(found[1], found[0]), template)

    def values(self, texts: Sequence[str], defuse: Defuse) -> dict[str, str]:
        return dict(zip(self.names, map(defuse, texts), strict=True))

    def check(self, key: str, template: str, others: Collection[str]) -> None:
        check_placeholders(key, template, [*self.public, *others])
        if not set(placeholders(template)) & set(self.public):
            raise InputError(
                f"{key}: has no placeholder for the item, so the model would never read it. Add "
                f"{' or '.join(f'{{{name}}}' for name in self.public)}."
            )
