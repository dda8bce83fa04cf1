"""A local language model's output along the path that Integrated Gradients takes.

Only the item's own tokens move. They start as blanks, and the rest of the prompt stays as it is.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from ...data.words import Texts, split_words
from ...progress import Progress
from ..blank_embeddings import choose_blank
from ..tokens import Alignment
from .classifier import OneItemClassifier
from .local import LocalModel
from .scoring import by_length

_BLANK = "_"
"""The baseline token. A chat model's padding is often its end of turn, so that cannot serve."""
_MEMORY_OF_GRADIENTS = 3


class PromptPath:
    def __init__(self, model: OneItemClassifier, texts: Texts, target: int, baseline: str) -> None:
        prompted, whole = model.prompted, texts + model.options
        self._local = local = cast(LocalModel, prompted.model)
        prompt = prompted.prompt(whole)
        tokenized, positions = local.tokenized(prompt)
        self._replies, self.tokens = tokenized.replies, len(tokenized.prompt)
        self._is_target = torch.tensor([prompt.choices.classes[at] == target for at in positions])
        self.alignment = _alignment(model, texts, local)
        moving = {token for _, token, _ in self.alignment.shares}
        embeddings = local.scorer.embed(tokenized.prompt)
        stays = torch.tensor([[at not in moving] for at in range(self.tokens)]).to(
            embeddings.device
        )

        def run(blank: torch.Tensor) -> None:
            local.scorer.log_probabilities([embeddings.where(stays, blank)], [self._replies])

        table, token = local.network.get_input_embeddings(), local.chat.ids_of(_BLANK)[-1]
        with local.memory_errors():
            self.baseline_used, blank = choose_blank(baseline, table, token, local.network, run)
        self._baseline = embeddings.where(stays, blank)
        self._span = embeddings - self._baseline

    def rows(self, places: Sequence[float], progress: Progress) -> list[np.ndarray]:
        """Return for each place the target's log-odds, then each token's part of the slope."""
        rows: list[np.ndarray] = []
        sizes = [self.tokens * _MEMORY_OF_GRADIENTS] * len(places)
        for batch in by_length(sizes, self._span.device.type):
            along = self._span.new_tensor([places[index] for index in batch])[:, None, None]
            with self._local.memory_errors(), torch.enable_grad():
                points = (self._baseline + self._span * along).requires_grad_()
                found = self._local.scorer.log_probabilities(
                    list(points), [self._replies] * len(batch)
                )
                scores, is_target = torch.stack(found), self._is_target.to(points.device)
                odds = scores[:, is_target].logsumexp(1) - scores[:, ~is_target].logsumexp(1)
                (gradients,) = torch.autograd.grad(odds.sum(), points)
            slopes = (gradients.float() * self._span).sum(-1)
            rows += list(torch.column_stack([odds.detach(), slopes]).cpu().numpy())
            progress("", len(rows), len(places))
        return rows


def _alignment(model: OneItemClassifier, texts: Texts, local: LocalModel) -> Alignment:
    """Match the prompt's tokens to the item's words, wherever the prompt has those."""
    prompted, whole = model.prompted, texts + model.options
    prompt = prompted.prompt(whole)
    question = prompted.question(whole, prompt.choices, prompted.kind.answer_template)
    rendered = local.chat.text(prompt.messages)
    # Some chat templates trim a message.
    trimmed = len(question.text) - len(question.text.lstrip())
    offset = rendered.rindex(question.text.strip()) - trimmed
    word_at = np.full(len(rendered), -1)
    for index, word in enumerate(split_words(texts)):
        text, own = texts[word.segment], prompted.kind.fields.names[word.segment]
        start, end = (len(local.defuse(text[:at])) for at in (word.start, word.end))
        for field_start in (offset + at for name, at in question.starts if name == own):
            word_at[field_start + start : field_start + end] = index
    shares = []
    for token, (start, end) in enumerate(local.chat.encode(rendered).offsets):
        words = set(word_at[start:end].tolist()) - {-1}
        shares += [(word, token, 1 / len(words)) for word in sorted(words)]
    return Alignment(shares, model.words_read(texts))
