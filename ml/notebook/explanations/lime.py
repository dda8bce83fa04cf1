"""Reading the explanations of the `lime` library's `LimeTextExplainer`."""

from typing import Any

import numpy as np

from ...data.words import split_words
from ...errors import InputError
from .attribution import Attribution, word_scores


def from_lime(explanation: Any) -> Attribution:
    """Return the weights by word. With `bow=True`, each occurrence of a word has its weight."""
    indexed = getattr(getattr(explanation, "domain_mapper", None), "indexed_string", None)
    if indexed is None or explanation.mode != "classification":
        raise InputError("only what LimeTextExplainer.explain_instance returns can be read.")
    text, columns = indexed.raw_string(), [int(label) for label in explanation.local_exp]
    spans = [
        (0, start, start + len(indexed.word(feature)), weight * np.eye(len(columns))[column])
        for column, weights in enumerate(explanation.local_exp.values())
        for feature, weight in weights
        for start in np.ravel(indexed.string_position(feature)).astype(int)
    ]
    words = split_words([text])
    return Attribution(
        tokens=[word.text for word in words],
        scores=word_scores(words, spans, len(columns)),
        columns=columns,
        class_count=len(explanation.predict_proba),
        class_names=explanation.class_names,
        predictions=np.asarray(explanation.predict_proba),
        other_keys={"text": text},
    )
