"""Real tokenizers' pieces, checked against the offsets that each tokenizer reports."""

import huggingface_hub as hub
import pytest
from tokenizers import Tokenizer

from ml.data.words import mask_words, split_words
from ml.explain.regrouping import word_scores_from_pieces

NAMES = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]
SPACED = [
    "It’s a naïve café,  “très” déjà-vu… Tiếng Việt",
    "😍😍 Loved it😍, really ❤️ 👨\u200d👩\u200d👧 👍🏽 🇩🇪 ‼️ 1️⃣ 🫨",
    "यह फ़िल्म अच्छी है। क्\u200dष",
    "الفيلمُ رائعٌ جدًّا، أليس كذلك؟ می\u200cخواهم",
    "이 영화 정말 좋아요 ㅋㅋ",
    "İstanbul’da ılık Straße ﬁne ½ ™ ΟΔΟΣ\n\n#tag ## don`t",
]
UNSPACED = ["这部电影𠮷鬱很好看。好好 OK", "ภาษาไทยน้ำที่ดี มาก", "すごいガンダムTシャツ"]
INPUTS = [(text,) for text in SPACED + UNSPACED] + [(SPACED[1], UNSPACED[0]), (SPACED[2], "😍 b")]


@pytest.fixture(scope="module", params=NAMES)
def tokenizer(request):
    if not isinstance(path := hub.try_to_load_from_cache(request.param, "tokenizer.json"), str):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
            try:
                # This fails at once without a network, whereas a download retries for a long time.
                hub.get_hf_file_metadata(hub.hf_hub_url(request.param, "tokenizer.json"))
                path = hub.hf_hub_download(request.param, "tokenizer.json")
            except Exception as error:
                pytest.skip(f"{request.param} cannot be downloaded: {type(error).__name__}")
    loaded = Tokenizer.from_file(path)
    loaded.enable_padding(length=64, pad_token="[PAD]" if "/bert" in request.param else "<pad>")
    return loaded


def by_offsets(encoding, scores, texts):
    """Share each score among the words that its offsets touch, or give it to the next word."""
    words = split_words(texts)
    sums = [0.0] * len(words)
    for score, segment, (start, end) in zip(
        scores, encoding.sequence_ids, encoding.offsets, strict=True
    ):
        later = [i for i, word in enumerate(words) if word.segment == segment and word.end > start]
        touched = [i for i in later if words[i].start < end] or later[:1]
        for word in touched:
            sums[word] += score / len(touched)
    return sums


def test_scores_go_to_the_words_at_the_tokenizers_own_offsets(tokenizer):
    for texts in INPUTS:
        encoding = tokenizer.encode(*texts)
        scores = [(place + 2) ** 0.5 for place in range(len(encoding))]
        found = word_scores_from_pieces(encoding.tokens, scores, texts)
        assert found == pytest.approx(by_offsets(encoding, scores, texts)), encoding.tokens


def test_pieces_may_be_decoded_or_cut_from_the_text_as_shap_does(tokenizer):
    for text in SPACED:
        encoding = tokenizer.encode(text)
        size = sum(encoding.attention_mask)
        spans = [*encoding.offsets[:size], (0, 0)]
        cut = [text[start : max(end, spans[i + 1][0])] for i, (start, end) in enumerate(spans[:-1])]
        decoded = [tokenizer.decode([id], skip_special_tokens=False) for id in encoding.ids[:size]]
        for pieces in (cut, decoded):
            # An empty piece cannot be told from a special token, which counts for no word.
            scores = [(place + 2) ** 0.5 * bool(piece) for place, piece in enumerate(pieces)]
            expected = by_offsets(encoding, scores + [0] * (len(encoding) - size), (text,))
            assert word_scores_from_pieces(pieces, scores, (text,)) == pytest.approx(expected), (
                pieces
            )


def test_the_token_mask_is_one_token_for_each_hidden_word(tokenizer):
    unknown = "[UNK]" if tokenizer.token_to_id("[UNK]") else "<unk>"
    words = split_words(texts := ("It was naïve,  unbelievably so 😍 and 好看",))
    (masked,) = mask_words(texts, words, {0, 2, 3, 5, 7, 8}, unknown, with_space=True)
    encoding = tokenizer.encode(masked, add_special_tokens=False)
    assert (sum(encoding.attention_mask), encoding.tokens.count(unknown)) == (len(words), 6)
