"""A Hugging Face language model that runs on this machine."""

from functools import lru_cache

import torch

from ..models.hardware import device, report_out_of_memory
from ..models.hub import load_generative_model

_NEW_TOKENS = 24
_MAX_TOKENS = 4096
"""The token limit for a model that has none of its own. Memory grows with its square."""


class LocalModel:
    def __init__(self, source: str) -> None:
        self._model, self._tokenizer = load_generative_model(source)
        self._model.to(device())

    @torch.inference_mode()
    def reply(self, prompt: str) -> str | None:
        """Return the greedy reply, or None if the prompt is too long. It is never truncated."""
        config, tokenizer = self._model.config, self._tokenizer
        if tokenizer.chat_template:
            messages = [{"role": "user", "content": prompt}]
            text = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
            ids = tokenizer(text, add_special_tokens=False)["input_ids"]
        else:
            ids = tokenizer(prompt if config.is_encoder_decoder else f"{prompt}\nAnswer:")[
                "input_ids"
            ]
        if len(ids) + _NEW_TOKENS > (getattr(config, "max_position_embeddings", 0) or _MAX_TOKENS):
            return None
        inputs = torch.tensor([ids], device=self._model.device)
        with report_out_of_memory("Choose a smaller model"):
            (written,) = self._model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=_NEW_TOKENS,
                do_sample=False,
                num_beams=1,
                # A checkpoint's own penalties would count against the labels in the prompt.
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
            )
        new = written if config.is_encoder_decoder else written[len(ids) :]
        return tokenizer.decode(new, skip_special_tokens=True).strip()


@lru_cache(maxsize=1)
def local_model(source: str) -> LocalModel:
    """Load a local model. Each worker keeps the most recent one in memory."""
    return LocalModel(source)
