"""A free-text explanation that the model writes after it has answered."""

from collections.abc import Sequence
from typing import ClassVar

from ...data.words import Texts
from ...models.llm import PromptText
from ...models.llm.classifier import PromptedClassifier
from ...models.llm.replies import Exchange, is_refusal
from ...progress import Progress
from ..shapes import FreeText, Result
from .base import PromptedMethod, with_options_spelt_out


class SelfExplain(PromptedMethod):
    prompt: PromptText = "Why is that the answer? Give the reason in a sentence or two."

    name: ClassVar = "self_explain"
    result_shape: ClassVar = "text"
    typical_words: ClassVar = 40

    def ask(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        progress: Progress,
    ) -> list[tuple[Result, Exchange]]:
        prompts = [self.messages(model, *each) for each in zip(inputs, targets, strict=True)]
        replies, results = model.write(prompts, progress), list[tuple[Result, Exchange]]()
        for texts, target, prompt, reply in zip(inputs, targets, prompts, replies, strict=True):
            is_readable = bool(reply.text) and not is_refusal(reply.text)
            exchange = Exchange.of(prompt, reply, is_readable=is_readable)
            text = reply.text if exchange.status == "answered" else ""
            explanation = with_options_spelt_out(text, model.choices(texts))
            results.append((FreeText(target, explanation), exchange))
        return results
