"""Another tokenizer's pieces, located in the text and summed into our words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_text import IndexedString
from tokenizers import pre_tokenizers

from ml.data.words import split_words
from ml.errors import InputError
from ml.explain import alignment
from ml.explain.lines import Line
from ml.explain.regrouping import word_scores_from_pieces
from tests.support import tiny


def summed(text, pieces):
    """Score the pieces 1, 2, 4 and so on, so that a word's score says which pieces it got."""
    pieces = pieces.split("|")
    scores = [2.0**place for place in range(len(pieces))]
    return word_scores_from_pieces(pieces, scores, tuple(text.split("|")))


@pytest.mark.parametrize(
    ("text", "pieces", "scores"),
    [
        # Byte-level pieces, with parts of characters and whitespace.
        ("It’s a café", "It|âĢ|Ļ|s|Ġa|ĠcafÃ©", [15, 16, 32]),
        ("a 😍", "a|ĠðŁĺ|į", [1, 6]),
        ("这部", "è¿|Ļéĥ|¨", [2, 5]),
        ("a\n\nb\u00a0c", "a|ĊĊ|b|Âł|c", [1, 6, 24]),
        ("It’s café", "It|âĢĻ|s|café", [7, 8]),
        # SentencePiece.
        ("a 😍 ﬁn ½", "▁a|▁|😍|▁fin|▁1⁄2", [1, 6, 8, 16]),
        ("a ’s", "▁a|▁|<0xE2>|<0x80>|<0x99>|s", [1, 62]),
        ("电影很好", "▁|电影|很好", [2, 1, 2, 2]),
        ("😍😍 a😍b", "▁|<unk>|▁a|<unk>|b", [3, 28]),
        ("这部好", "▁|<unk>|好", [2, 1, 4]),
        ("😍😍 👨\u200d👩", "▁|<unk>|▁|<unk>|▁|<unk>", [3, 60]),
        ("a 😍b", "▁a|▁|[UNK]|b", [1, 14]),
        ("Ġenna 😍", "▁|Ġ|enna|▁|<unk>", [7, 24]),
        # WordPiece, whose [UNK] is a whole token.
        ("😍 so 😍😍 🫨", "[UNK]|so|[UNK]|[UNK]", [1, 2, 4, 8]),
        ("😍😍 𠮷电", "[UNK]|[UNK]|[UNK]", [1, 2, 4]),
        ("(a😍b), It’s", "(|[UNK]|)|,|It|[UNK]|s", [15, 112]),
        ("‼️ 😍", "[UNK]|[UNK]", [1, 2]),
        ("‼️ 😍", "[UNK]|[UNK]|[UNK]", [3, 4]),
        ("ไทย a", "[UNK]|a", [1 / 3, 1 / 3, 1 / 3, 2]),
        ("we don't go", "we|<unk>|go", [1, 2, 4]),
        ("İyi CAFÉ Straße", "iyi|cafe|strasse", [1, 2, 4]),
        # Pieces without a letter.
        ("अच्छी है", "अ|##च|##्छ|##ी|है", [15, 16]),
        ("❤️ 👨\u200d👩", "▁❤|\ufe0f|▁👨|\u200d|👩", [3, 28]),
        ("a \ufe0f b", "a|\ufe0f|b", [1, 2, 4]),
        ("é ´ b", "e|´|b", [1, 2, 4]),
        # Special tokens, and texts that have the markers themselves.
        ("a b|c", "[CLS]|a|b|[SEP]|c|[SEP]|[PAD]|[PAD]", [2, 4, 16]),
        ("a|c", "<s>|a|Ġ|</s>|</s>|c|</s>|<pad>", [6, 32]),
        ("a [SEP] <unk>", "[CLS]|a|[SEP]|<unk>|[SEP]", [2, 4, 8]),
        ("a ##b c", "a|##b|c", [1, 2, 4]),
        ("loved it", "lov@@|ed|it</w>", [3, 4]),
        # SHAP's pieces, which are decoded one by one or cut out by their offsets.
        ("It’s 😍 é", "|It|\ufffd|\ufffd|s| \ufffd|\ufffd| é|", [30, 96, 128]),
        ("It’s 😍 😍", "|It|’|’|s |😍|😍 |😍|😍|", [30, 96, 384]),
        ("FIL 461", "|FIL |4|461|", [2, 12]),
        # Lists of words without punctuation.
        ("Hot, rich - and cheap. 😍", "Hot|rich|and|cheap", [1, 2, 0, 4, 8, 0]),
        ("don't $ $5 😍!", "dont|$5|😍", [1, 0, 2, 4]),
    ],
)
def test_each_word_gets_the_pieces_at_its_position(text, pieces, scores):
    assert summed(text, pieces) == scores


@pytest.mark.parametrize(
    ("text", "pieces", "message"),
    [
        ("a dull film", "a|fine|film", "have 'fine' where the item has 'dull'"),
        ("a cafè’s", "a|Ġcafe|âĢĶ|s", "have 'âĢĶ' where the item has 'cafè’s'"),
        ("not a film", "a|film", "have 'a' where the item has 'not'. List every word in the"),
        ("a fine film", "film|a|fine", "List every word in the text's order"),
        ("a fine film", "a|fine", "end before the item's 'film'. List the words that the model"),
        ("a film", "a|film|too", "have 'too' where the item has ended"),
        ("so very good", "so|[UNK]", "end before the item's 'good'"),
        ("so very good", "▁so|▁|<unk>", "end before the item's 'good'"),
        ("a film", "a|[UNK]|film", "have 'film' where the item has ended"),
        ("很不好", "[UNK]|好", "have '好' where the item has '不'"),
        ("好𠮷好", "▁|好|<unk>", "end before the item's '好'"),
        ("good! bad!", "good|bad|!", "have 'bad' where the item has 'good!'"),
        ("so 😍 good", "[CLS]|so|good|[SEP]", "have 'good' where the item has '😍'"),
        ("😍 or 😡", "or|😡", "have 'or' where the item has '😍'"),
        ("很好", "\ufffd|\ufffd|\ufffd|\ufffd", "convert_ids_to_tokens"),
        ("好好", "|好|好|好|好|", "its words have '好'"),
        ("the cat and the dog", "the|cat|and|dog", "only once, as LIME does with bow=True"),
        ("good, very good", "good|very", "only once, as LIME does with bow=True"),
    ],
)
def test_pieces_that_do_not_spell_the_text_are_refused(text, pieces, message):
    with pytest.raises(InputError, match=message):
        summed(text, pieces)


@pytest.mark.parametrize(
    ("text", "pieces", "scores", "expected"),
    [
        ("a b c", ["a", "▁", "b", "c"], [1, 0, None, None], [1, None, None]),
        ("ab \u200b c", ["a", "b", "c"], [0.1, 0.2, None], [0.1 + 0.2, 0.0, None]),
        ("a - b - c", ["a", "b", "c"], [1, None, None], [1, 0, None, None, None]),
    ],
)
def test_a_word_is_unread_if_its_pieces_are(text, pieces, scores, expected):
    assert word_scores_from_pieces(pieces, scores, (text,)) == expected


def test_a_span_highlights_each_word_that_it_touches_and_whitespace_touches_none():
    line = Line.parse({"words": ["▁a", "▁", "😍", "▁", "电影", "好"], "spans": [[0, 2], [4, 5]]})
    assert line.result(("a 😍 电影好",), 0, tiny.LABELS).scores == [1, 0, 1, 1, 0]


_CHARACTERS = "ab İß’é.,-#_ \n😍❤\ufe0f\u200d\u0301अचछ्ीعً这好น้ำ한ﬁ½"
_TEXTS = st.text(_CHARACTERS, max_size=14).map(str.strip).filter(bool)
_BYTE_LEVEL = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)


def cut(draw, text):
    ends = sorted(draw(st.sets(st.integers(1, len(text)))) | {len(text)})
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@st.composite
def tokenised(draw):
    text = draw(_TEXTS)
    notation = draw(st.sampled_from(["plain", "sentencepiece", "bytes", "fallback", "wordpiece"]))
    if notation == "bytes":
        return text, cut(draw, _BYTE_LEVEL.pre_tokenize_str(text)[0][0])
    if notation == "fallback":
        return text, [f"<0x{byte:02X}>" for byte in text.encode()]
    if notation == "wordpiece":
        tokens = [token for token, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text)]
        spelt = [["##" * bool(i) + p for i, p in enumerate(cut(draw, each))] for each in tokens]
        may_be_unknown = [each.isalpha() and not {*each} & {*"这好"} for each in tokens]
        return text, [
            piece
            for pieces, may in zip(spelt, may_be_unknown, strict=True)
            for piece in (["[UNK]"] if may and draw(st.booleans()) else pieces)
        ]
    return text, cut(draw, text if notation == "plain" else "▁" + text.replace(" ", "▁"))


@given(tokenised(), st.randoms())
def test_no_pieces_score_is_lost(sample, rng):
    text, pieces = sample
    scores = [rng.uniform(-1, 1) for _ in pieces]
    found = word_scores_from_pieces(["<s>", *pieces, "</s>"], [5, *scores, 5], (text,))
    assert len(found) == len(split_words([text]))
    assert sum(found) == pytest.approx(sum(scores), abs=1e-9)


@given(_TEXTS, st.lists(st.sampled_from([*_CHARACTERS, "[UNK]", "<unk>", "▁", "\ufffd", "Ã"])))
def test_any_pieces_are_refused_or_keep_their_total(text, pieces):
    try:
        total = sum(filter(None, word_scores_from_pieces(pieces, [1] * len(pieces), (text,))))
    except InputError:
        total = len(pieces)
    assert total == pytest.approx(len(pieces))


@given(_TEXTS)
def test_the_lime_librarys_words_are_placed_where_it_found_them(text):
    indexed, words = IndexedString(text, bow=False), split_words([text])
    expected = [0.0] * len(words)
    for piece, place in zip(indexed.inverse_vocab, indexed.positions, strict=True):
        start = indexed.string_start[place]
        touched = [i for i, w in enumerate(words) if w.start < start + len(piece) and start < w.end]
        for word in touched:
            expected[word] += 1 / len(touched)
    pieces = [str(piece) for piece in indexed.inverse_vocab]
    assert word_scores_from_pieces(pieces, [1] * len(pieces), (text,)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("a" * 1000 + "!", ["▁", *["<unk>", "a"] * 400, "b"]),
        ("#" * 1000 + "!", ["##"] * 1000 + ["b"]),
        ("😍" * 1000 + "!", ["", *["😍"] * 1500, "b"]),
        ("\ufe0f " * 500 + "!", ["[UNK]"] * 300 + ["b"]),
    ],
    ids=["gaps", "markers", "overlaps", "marks"],
)
def test_a_list_with_very_many_readings_is_refused_in_linear_time(text, pieces, monkeypatch):
    calls, candidates = [], alignment._Search._candidates
    monkeypatch.setattr(alignment, "_LEAST_STEPS", 0)
    monkeypatch.setattr(
        alignment._Search, "_candidates", lambda *given: calls.append(1) or candidates(*given)
    )
    with pytest.raises(InputError, match="its words"):
        word_scores_from_pieces(pieces, [1] * len(pieces), (text,))
    assert len(calls) < 50 * len(text)
