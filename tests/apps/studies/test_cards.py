import pytest
from apps.studies.cards import make_card
from hypothesis import given
from hypothesis import strategies as st

from ml.data.words import split_words


def marks(pieces):
    return [(string, mark) for string, mark in pieces if mark]


def test_words_are_shaded_by_sign_and_relative_strength():
    card = make_card(["a b c d e f"], {"shape": "words", "scores": [6, -3, 1, 0.1, 0, None]})
    expected = [("a", "for-3"), ("b", "against-2"), ("c", "for-1"), ("f", "unread")]
    assert marks(card["texts"][0]) == expected
    assert card["cut"]


def test_selected_neighbours_are_one_span_within_each_text():
    card = make_card(["a b c d", "e f"], {"shape": "spans", "scores": [1, 1, 0, 1, 1, None]})
    assert marks(card["texts"][0]) == [("a b", "chosen"), ("d", "chosen")]
    assert marks(card["texts"][1]) == [("e", "chosen"), ("f", "unread")]


def test_an_example_marks_its_most_attended_words_but_no_punctuation():
    example = {"texts": ["a , b c d"], "label": 1, "attention": [0.02, 0.6, 0.3, 0.08, None]}
    card = make_card(["x"], {"shape": "examples", "examples": [example]}, example_labels="NY")
    assert marks(card["examples"][0]["texts"][0]) == [("b", "attended"), ("d", "unread")]
    assert card["examples"][0]["label"] == "Y"


@pytest.mark.parametrize("shape", ["words", "spans"])
@given(st.lists(st.text("ab 雪\n👍🏽<"), min_size=1, max_size=2), st.data())
def test_marking_never_changes_the_text(shape, texts, data):
    scores = [data.draw(st.none() | st.floats(-9, 9)) for _ in split_words(texts)]
    card = make_card(texts, {"shape": shape, "scores": scores})
    assert ["".join(string for string, _ in pieces) for pieces in card["texts"]] == texts
