"""The log-probability that a local model gives to each of a prompt's possible replies.

A plain loop runs the model once for each prompt and reply. Here the tokens that all prompts begin
with are run once, the rest of each prompt once in a batch, and only the replies' own tokens again.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicCache, DynamicLayer

_TOKENS_PER_BATCH = {"cpu": 1536, "cuda": 8192}

Ids = list[int]


class TokenizedChoices(NamedTuple):
    prompt: Ids
    replies: list[Ids]


class ChoiceScorer:
    def __init__(self, network: Any) -> None:
        self._network, config = network, network.config
        self._is_seq2seq = config.is_encoder_decoder
        taken = inspect.signature(network.forward).parameters
        self._last_only = {"logits_to_keep": 1} if "logits_to_keep" in taken else {}
        # Padding in the middle of a text is harmless only to full attention with given positions.
        self._reuses_prompt = self._is_seq2seq or (
            {"position_ids", "cache"} <= taken.keys()
            and all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)
        )

    @torch.inference_mode()
    def score(
        self, items: Sequence[TokenizedChoices], on_batch: Callable[[int], None]
    ) -> list[list[float]]:
        """Return each reply's log-probability. `on_batch` is told how many items are done."""
        scores: dict[int, list[float]] = {}
        prefix, cache = self._shared_prefix(items)
        sizes = [len(item.prompt) * self._copies(item) for item in items]
        for batch in by_length(sizes, self._network.device.type):
            own = [items[index] for index in batch]
            embeddings = [self.embed(item.prompt[prefix:]) for item in own]
            replies = [item.replies for item in own]
            found = self.log_probabilities(embeddings, replies, copy.deepcopy(cache))
            scores.update(zip(batch, (each.tolist() for each in found), strict=True))
            on_batch(len(scores))
        return [scores[index] for index in range(len(items))]

    def embed(self, ids: Ids) -> torch.Tensor:
        return self._network.get_input_embeddings()(self._tensor(ids))

    def log_probabilities(
        self, prompts: Sequence[torch.Tensor], replies: Sequence[list[Ids]], cache: Any = None
    ) -> list[torch.Tensor]:
        """Score each prompt's replies, differentiably. A prompt is given as its embeddings."""
        rows = [row for row, own in enumerate(replies) for _ in own]
        flat = [reply for own in replies for reply in own]
        if self._reuses_prompt:
            scores = self._from_cache(prompts, rows, flat, cache)
        else:
            scores = self._from_whole_texts(prompts, rows, flat)
        return list(scores.split([len(own) for own in replies]))

    def _copies(self, item: TokenizedChoices) -> int:
        """Return a factor for the memory of an item whose prompt is repeated for its replies."""
        repeats = len({tuple(reply[:-1]) for reply in item.replies})
        return 1 + repeats // 4 if self._reuses_prompt else repeats

    def _shared_prefix(self, items: Sequence[TokenizedChoices]) -> tuple[int, Any]:
        if self._is_seq2seq or not self._reuses_prompt or len(items) < 2:
            return 0, None
        if not (shared := list(commonprefix([item.prompt[:-1] for item in items]))):
            return 0, None
        output = self._network(input_ids=self._tensor([shared]), use_cache=True, **self._last_only)
        return len(shared), output.cache

    def _from_cache(
        self, prompts: Sequence[torch.Tensor], rows: list[int], replies: list[Ids], cache: Any
    ) -> torch.Tensor:
        side = "right" if self._is_seq2seq else "left"
        embeddings = pad_sequence(list(prompts), batch_first=True, padding_side=side)
        mask = self._padded([[1] * len(prompt) for prompt in prompts], side)
        longer = [index for index, reply in enumerate(replies) if len(reply) > 1]
        if self._is_seq2seq:
            start = self._network.generation_config.decoder_start_token_id
            output = self._network(
                inputs_embeds=embeddings,
                attention_mask=mask,
                decoder_input_ids=self._tensor([[start]] * len(prompts)),
                use_cache=bool(longer),
            )
        else:
            if cache is not None:
                cache.batch_repeat_interleave(len(prompts))
                mask = torch.cat([mask.new_ones(len(mask), cache.get_seq_length()), mask], 1)
            output = self._network(
                inputs_embeds=embeddings,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -embeddings.shape[1] :],
                cache=cache,
                use_cache=bool(longer) or cache is not None,
                **self._last_only,
            )
        scores = output.logits[:, -1].float().log_softmax(-1)[rows, [r[0] for r in replies]]
        if not longer:
            return scores
        parents = self._tensor([rows[index] for index in longer])
        ids = self._padded([replies[index][:-1] for index in longer])
        cache, mask = output.cache, mask[parents]
        cache.batch_select_indices(parents)
        if self._is_seq2seq:
            encoded = (output.encoder_last_hidden_state[parents],)
            inputs = {"encoder_outputs": encoded, "attention_mask": mask, "decoder_input_ids": ids}
        else:
            mask = torch.cat([mask, torch.ones_like(ids)], 1)
            positions = (mask.cumsum(1) - 1)[:, -ids.shape[1] :]
            inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        logits = self._network(**inputs, cache=cache, use_cache=True).logits
        rest = [self._sum(each, replies[i][1:]) for each, i in zip(logits, longer, strict=True)]
        return scores.index_add(0, self._tensor(longer), torch.stack(rest))

    def _from_whole_texts(
        self, prompts: Sequence[torch.Tensor], rows: list[int], replies: list[Ids]
    ) -> torch.Tensor:
        """Score without a cache. Replies that differ only in their last token share a text."""
        keys = [(row, tuple(reply[:-1])) for row, reply in zip(rows, replies, strict=True)]
        distinct = list(dict.fromkeys(keys))
        texts = [torch.cat([prompts[row], self.embed(list(start))]) for row, start in distinct]
        logits = self._network(
            inputs_embeds=pad_sequence(texts, batch_first=True),
            attention_mask=self._padded([[1] * len(text) for text in texts]),
        ).logits
        return torch.stack(
            [
                self._sum(logits[distinct.index(key), len(prompts[key[0]]) - 1 :], reply)
                for key, reply in zip(keys, replies, strict=True)
            ]
        )

    def _sum(self, logits: torch.Tensor, ids: Ids) -> torch.Tensor:
        return logits[: len(ids)].float().log_softmax(-1)[range(len(ids)), ids].sum()

    def _padded(self, rows: list[Ids], side: str = "right") -> torch.Tensor:
        return pad_sequence(list(map(self._tensor, rows)), batch_first=True, padding_side=side)

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._network.device)


def by_length(sizes: Sequence[int], device: str, scale: int = 1) -> Iterator[list[int]]:
    """Yield the indices in batches of similar size, the largest first."""
    budget = scale * _TOKENS_PER_BATCH.get(device, _TOKENS_PER_BATCH["cpu"])
    order = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    while order:
        count = max(1, budget // max(1, sizes[order[0]]))
        yield order[:count]
        order = order[count:]
