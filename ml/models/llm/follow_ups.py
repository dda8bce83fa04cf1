"""Related inputs that a language model writes, for counterfactual simulation (Chen et al. 2023)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...data.words import Texts, text_key
from ...progress import Progress
from .backend import LanguageModel
from .prompts import Defuse, ItemFields, fill
from .replies import Conversation, Exchange, is_refusal, user

COUNT = "count"
EXPLANATION = "explanation"

_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\(?\d{1,2}[.)])\s+")
_LENGTH_FACTOR = 5
_USUAL_LENGTH = 100


@dataclass(frozen=True)
class FollowUps:
    """The related inputs that were written for one item. They are stored as JSON."""

    exchange: Exchange
    texts: list[Texts]


@dataclass(frozen=True)
class FollowUpRequest:
    """A request for new versions of an item's last text. Its other texts stay as they are."""

    template: str
    count: int
    fields: ItemFields

    @classmethod
    def of(cls, prompt: str | None, count: int, fields: ItemFields) -> "FollowUpRequest":
        title = fields.titles[-1].replace("{", "{{").replace("}", "}}")
        what = "the text" if fields.count == 1 else f"the part “{title}”"
        ours = (
            "Text: "
            * (fields.count == 1)
            + f"{{text}}\n\nWrite {{count}} new versions of {what}, of the same kind and on a "
            "closely related subject, but each with a different meaning. Put each on a line of "
            "its own, and write nothing else."
        )
        return cls(prompt or ours, count, fields)

    def messages(self, texts: Texts, explanation: str, defuse: Defuse) -> Conversation:
        values = {COUNT: str(self.count), EXPLANATION: defuse(explanation)}
        values |= self.fields.values(texts, defuse)
        return [user(fill(self.fields.expand(self.template), values).text)]

    def write(
        self,
        model: LanguageModel,
        items: Sequence[tuple[Texts, str]],
        max_tokens: int | None,
        progress: Progress,
    ) -> list[FollowUps]:
        """Return the follow-ups of each item, which is given with the model's explanation of it."""
        prompts = [self.messages(texts, explanation, model.defuse) for texts, explanation in items]
        replies, written = model.write(prompts, max_tokens, progress), []
        for (texts, _), prompt, reply in zip(items, prompts, replies, strict=True):
            is_whole = reply.status == "answered" and not is_refusal(reply.text)
            lines = self._lines(reply.text, texts) if is_whole else []
            exchange = Exchange.of(prompt, reply, is_readable=bool(lines))
            written.append(FollowUps(exchange, [(*texts[:-1], line) for line in lines]))
        return written

    def _lines(self, reply: str, original: Texts) -> list[str]:
        """Return the new texts in a reply, without list marks, introductions or repeats."""
        lines = [line for line in reply.splitlines() if line.strip()]
        # Around a list, other lines are the model's remarks.
        lines = [_LIST_MARK.sub("", line) for line in lines if _LIST_MARK.match(line)] or lines
        title = re.compile(rf"^(?:{re.escape(self.fields.titles[-1])}|version)\s*\d*:\s*", re.I)
        seen, found = {text_key([text]) for text in original}, []
        for line in (title.sub("", line.strip()) for line in lines):
            if line[:1] + line[-1:] in ('""', "“”"):
                line = line[1:-1].strip()
            is_text = any(map(str.isalnum, line)) and not line.rstrip("*").endswith(":")
            if is_text and _is_of_like_length(line, original[-1]) and text_key([line]) not in seen:
                seen.add(text_key([line]))
                found.append(line)
        return found[: self.count]


def _is_of_like_length(line: str, original: str) -> bool:
    """A far shorter line is often an answer to the item, such as `Yes.`, and no version of it."""
    shorter, longer = sorted([_USUAL_LENGTH, len(original)])
    return shorter / _LENGTH_FACTOR <= len(line) <= longer * _LENGTH_FACTOR
