from hypothesis import given
from hypothesis import strategies as st

from ml.data.words import mask_words, split_words


def test_unspaced_scripts_split_by_character():
    words = split_words(["很好 the iPhone很棒 น้ำ 👍🏽!"])
    assert [w.text for w in words] == ["很", "好", "the", "iPhone", "很", "棒", "น้ำ", "👍🏽!"]


@given(st.lists(st.text(), min_size=1, max_size=2))
def test_words_cover_everything_but_whitespace_at_their_offsets(texts):
    words = split_words(texts)
    assert "".join(word.text for word in words) == "".join("".join(t.split()) for t in texts)
    assert all(texts[w.segment][w.start : w.end] == w.text for w in words)


def test_masking_goes_by_position_and_keeps_the_spacing():
    texts = ("so  so good", "so bad")
    assert mask_words(texts, split_words(texts), [3, 1], "_") == ("so  _ good", "_ bad")
