"""What annotators are told. It is copied into a study when that is built.

The wording follows from what a card looks like, never from the method that made it. So Random
reads exactly as PE does, and LIME, IG and GB as each other.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ml.data.words import Texts, split_words

from .cards import make_card

_SECONDS_PER_ITEM = 18
_SECONDS_PER_WORD = 0.3

_TASKS = {
    "simulatability": {
        "heading": "Guess what the model decided",
        "task": [
            "A computer model has read some texts and put each into one of the categories below. "
            "It is not always right.",
            "For each text, choose the category that you think the model chose, even if you "
            "would choose another yourself.",
        ],
        "question": "What did the model decide?",
    },
    "accuracy": {
        "heading": "Find the right category",
        "task": [
            "Each text in this study belongs to one of the categories below. A computer model has "
            "read the texts too. It is not always right.",
            "For each text, choose the category that you think is correct, whatever the model "
            "may have chosen.",
        ],
        "question": "Which is the correct answer?",
    },
}


def consent_wording(texts: Sequence[Texts]) -> list[str]:
    items, words = len(texts), sum(len(split_words(item)) for item in texts)
    minutes = max(2, math.ceil((items * _SECONDS_PER_ITEM + words * _SECONDS_PER_WORD) / 60))
    return [
        f"You will read {items} {'text' if items == 1 else 'texts'} and answer one question "
        f"about each. It takes about {minutes} minutes, and needs no special knowledge.",
        "We store your answers and how long each took, under a code. We do not ask for "
        "your name or store your IP address. The answers are used for research, and may be "
        "published without anything that identifies you.",
        "Taking part is your choice. You can stop at any time by closing the page; the answers "
        "you gave until then are kept.",
    ]


def questionnaire_wording(question: str, card: Mapping[str, Any]) -> dict[str, Any]:
    """The instructions for a questionnaire whose cards look like `card`."""
    reading, sample = ["You will see each text on its own, with no hints from the model."], None
    if card.get("shaded"):
        reading, sample = _shaded_words()
    if card.get("spans"):
        reading, sample = _spans()
    if "examples" in card:
        reading, sample = _examples(any(example["label"] for example in card["examples"]))
    if "decision" in card:
        reading.append("You will also see what the model decided for each text.")
    if len(card["texts"]) == 2:
        reading.append("The texts come in pairs. Each answer is about the two together.")
    return _TASKS[question] | {"reading": reading, "sample": sample}


def _shaded_words() -> tuple[list[str], dict[str, Any]]:
    reading = [
        "Some words are marked to show how they moved the model. You are not told what it decided.",
        "A blue word with a solid line and + spoke for the model's decision. An orange word with "
        "a dashed line and − spoke against it. More signs mean a stronger pull, and an unmarked "
        "word mattered little.",
    ]
    caption = (
        "In this made-up case, a model sorts weather reports into wet and dry. “Showers” spoke "
        "strongly for its decision and “sunshine” against, so it probably decided on wet."
    )
    explanation = {"shape": "words", "scores": [0.3, 1, 0, 0, 0, -0.5, 0]}
    card = make_card(["Heavy showers today, with some sunshine later."], explanation)
    return reading, {"caption": caption, "card": card}


def _spans() -> tuple[list[str], dict[str, Any]]:
    reading = [
        "The highlighted words are the ones that the model picked out as mattering most. You are "
        "not told what it decided.",
        "The model read the other words too. In some texts it may have picked out nothing.",
    ]
    caption = (
        "In this made-up case, a model sorts weather reports into wet and dry. It picked out "
        "“Heavy showers”, so it probably decided on wet."
    )
    explanation = {"shape": "spans", "scores": [1, 1, 0, 0, 0, 0, 0]}
    card = make_card(["Heavy showers today, with some sunshine later."], explanation)
    return reading, {"caption": caption, "card": card}


def _examples(labelled: bool) -> tuple[list[str], dict[str, Any]]:
    reading = [
        "The model decides by comparing a text with examples that it has learned from. Below each "
        "text you will see some of those examples"
        + (", each with its own category." if labelled else "."),
        "The highlighted words are the ones that the model paid most attention to in each example. "
        "Read the text first, then see which examples are like it.",
    ]
    caption = (
        "In this made-up case, a model sorts weather reports into wet and dry. The text is much "
        "more like the first example, which is about rain, so the model probably decided on wet."
    )
    examples = [
        {"texts": ["Steady rain all afternoon."], "label": 0, "attention": [0.3, 0.6, 0, 0.1]},
        {"texts": ["Clear skies and warm."], "label": 1, "attention": [0.4, 0.4, 0, 0.2]},
    ]
    card = make_card(
        ["Heavy showers from noon."],
        {"shape": "examples", "examples": examples},
        example_labels=["Wet", "Dry"] if labelled else None,
    )
    return reading, {"caption": caption, "card": card}
