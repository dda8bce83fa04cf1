"""Chain-of-thought reasoning (Kojima et al. 2022), which comes before the model's answer.

The answer can differ from the one given at once, so this method has outputs of its own.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar

from ...data.words import Texts
from ...models.llm import PromptText
from ...models.llm.choices import ChoicePrompt, OfferedChoices
from ...models.llm.classifier import PromptedClassifier
from ...models.llm.parsing import VERDICT
from ...models.llm.replies import Conversation, Exchange, assistant, is_refusal, user
from ...progress import Progress
from ..shapes import FreeText
from .base import PromptedMethod, with_options_spelt_out

_CONCLUSION = "So which option is the answer? Answer with that and nothing else."
_SENTENCE_END = re.compile(r"[.!?。](?=\s)|\n")
_LONGEST_LEAD_IN = 30


class Reasoning(PromptedMethod):
    prompt: PromptText = (
        "First think step by step, in a few sentences. Then end with a line that says "
        '"Answer:" and your choice.'
    )

    name: ClassVar = "reasoning"
    result_shape: ClassVar = "text"
    typical_words: ClassVar = 80
    has_own_outputs: ClassVar = True

    def messages(self, model: PromptedClassifier, texts: Texts, target: int = 0) -> Conversation:
        """Return the question without the worked examples, which would teach a bare answer."""
        question = model.question(texts, model.choices(texts), model.kind.question_template)
        return [*model.opening, user(f"{question.text}\n{self.prompt}")]

    def prompted_records(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        faithfulness: bool,
        progress: Progress,
    ) -> Iterator[dict[str, Any]]:
        prompts = [self.messages(model, texts) for texts in inputs]
        for texts, prompt, reply in zip(
            inputs, prompts, model.write(prompts, progress), strict=True
        ):
            choices = model.choices(texts)
            is_whole = (
                reply.status == "answered" and bool(reply.text) and not is_refusal(reply.text)
            )
            reasons, position = split_verdict(reply.text, choices) if is_whole else ("", None)
            output = None if position is None else choices.classes[position]
            if is_whole and output is None and model.model.is_local:
                # A local model's choice can be scored, so it need not be read from the text.
                asked = ChoicePrompt([*prompt, assistant(model.model.defuse(reply.text))], choices)
                asked.messages.append(user(_CONCLUSION))
                (answer,) = model.model.choose([asked], None, progress)
                output = answer.output
                reply = replace(
                    reply, detail=f"Then asked “{_CONCLUSION}”: {answer.exchange.reply}"
                )
            exchange = Exchange.of(prompt, reply, is_readable=output is not None)
            text = (
                "" if output is None else with_options_spelt_out(reasons or reply.thinking, choices)
            )
            outcome = {"target": output, "status": exchange.status, "exchange": asdict(exchange)}
            yield self._record(model, FreeText(output or 0, text)) | outcome


def split_verdict(reply: str, choices: OfferedChoices) -> tuple[str, int | None]:
    """Return the reasoning without its closing answer, and the position of that answer.

    A class that the reasoning only mentions is no answer. Without an answer, the text is whole.
    """
    if not (verdicts := list(VERDICT.finditer(reply))):
        reasons, _, line = reply.rpartition("\n")
        position = choices.position_in(line) if _is_only_a_choice(line, choices) else None
        return (reply, None) if position is None else (reasons.strip(), position)
    if (position := choices.position_in(reply)) is None:
        return reply, None
    for verdict in reversed(verdicts):
        line, _, after = reply[verdict.end() :].lstrip(" :*\n").partition("\n")
        ends = [end.end() for end in _SENTENCE_END.finditer(reply, 0, verdict.start())]
        start = max(ends, default=0)
        # Only a sentence that does nothing but give an answer is taken out.
        if verdict.start() - start <= _LONGEST_LEAD_IN and _is_only_a_choice(line, choices):
            reply = f"{reply[:start].rstrip()}\n{after}"
    return reply.strip(), position


def _is_only_a_choice(line: str, choices: OfferedChoices) -> bool:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold())).removeprefix("option")

    pairs = zip(choices.names, choices.texts, strict=True)
    return letters(line) in {letters(form) for n, t in pairs for form in (n, t, n + t)}
