import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.labels import Labels
from ml.data.words import split_words
from ml.explain.stored import parse_explanation
from ml.pages.blocks import BLOCKS
from ml.pages.blocks.base import BlockSource
from ml.pages.blocks.marked import unmarked
from ml.pages.phrases import PHRASES

LABELS = Labels(("0", "1"), ("N", "Y"))


def block_of(texts, content, **source):
    explanation = parse_explanation({"words": [], "spans": []} | content)
    source = BlockSource(texts, LABELS, explanation=explanation, **source)
    return BLOCKS[content["shape"]].from_source(source)


def marks(pieces):
    return [(string, mark) for string, mark in pieces if mark]


def test_words_are_shaded_by_sign_and_relative_strength():
    block = block_of(["a b c d e f"], {"shape": "words", "scores": [6, -3, 1, 0.1, 0, None]})
    expected = [("a", "for-3"), ("b", "against-2"), ("c", "for-1"), ("f", "unread")]
    assert marks(block.texts[0]) == expected
    assert marks(block.key(PHRASES)[-1])[0][1] == "unread"


def test_shading_by_class_gives_what_speaks_against_one_class_to_the_other():
    content = {"shape": "words", "scores": [6, -3, 0]}
    block = block_of(["a b c"], content, output=1, colours_by_class=True)
    assert marks(block.texts[0]) == [("a", "for-3:1"), ("b", "for-2:0")]
    assert [
        name in unmarked(entry) for name, entry in zip("NY", block.key(PHRASES), strict=True)
    ] == [True] * 2


def test_selected_neighbours_are_one_span_within_each_text():
    block = block_of(["a b c d", "e f"], {"shape": "spans", "scores": [1, 1, 0, 1, 1, None]})
    assert marks(block.texts[0]) == [("a b", "chosen"), ("d", "chosen")]
    assert marks(block.texts[1]) == [("e", "chosen"), ("f", "unread")]


def test_an_example_marks_its_most_attended_words_but_no_punctuation():
    example = {"texts": ["a , b c d"], "label": 1, "attention": [0.02, 0.6, 0.3, 0.08, None]}
    block = block_of(["x"], {"shape": "examples", "examples": [example | {"words": []}]})
    assert marks(block.examples[0].texts[0]) == [("b", "attended"), ("d", "unread")]
    assert block.examples[0].label == "Y"
    assert marks(block.key(PHRASES)[0])[0][1] == "unread"


@pytest.mark.parametrize("shape", ["words", "spans"])
@given(st.lists(st.text("ab 雪\n👍🏽<"), min_size=1, max_size=2), st.booleans(), st.data())
def test_marking_never_changes_the_text(shape, texts, by_class, data):
    scores = [data.draw(st.none() | st.floats(-9, 9)) for _ in split_words(texts)]
    block = block_of(texts, {"shape": shape, "scores": scores}, colours_by_class=by_class)
    assert list(map(unmarked, block.texts)) == texts
