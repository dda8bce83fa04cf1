"""What is read from a language model's reply: a choice, its probability, reasons and words."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.hiding import hide_names
from ml.explain.prompted.base import with_options_spelt_out
from ml.explain.prompted.reasoning import split_verdict
from ml.explain.prompted.self_highlight import named_phrases, words_named
from ml.models.llm.choices import OfferedChoices
from ml.models.llm.parsing import choice_in
from ml.models.llm.replies import split_thinking
from ml.stats.calibration import calibration_bins, calibration_error

MOODS = ["Negative", "Positive", "Very positive"]
BY_NAME = OfferedChoices.of(MOODS, is_lettered=False)
BY_LETTER = OfferedChoices.of(["A red fox", "", "The sea", "No one"], is_lettered=True)


@pytest.mark.parametrize(
    ("reply", "names", "choice"),
    [
        (" **positive**.\n", MOODS, 1),
        ("I would say very  positive", MOODS, 2),
        ("Negative\n\nIt is not positive at all.", MOODS, 0),
        ("It could be negative or positive. The answer is: Positive", MOODS, 1),
        ("<think>Negative?</think>Positive", MOODS, 1),
        ("Negative, I guess. Or not.</think>\nPositive", MOODS, 1),
        ("<think>It seems Negative", MOODS, None),
        ("Negative, Positive", MOODS, None),
        ("It isn't positive", MOODS, None),
        ("positively dull", MOODS, None),
        ("1", MOODS, None),
        ("", MOODS, None),
        ("This is not entailment", ["entailment", "not_entailment"], 1),
        ("No.", ["Yes", "No"], 1),
        ("There is no way to tell from the text.", ["Yes", "No"], None),
        ("No idea.", ["Yes", "No"], None),
        ("No, it is not.", ["Yes", "No"], 1),
        ("No. Wait. Yes.", ["Yes", "No"], None),
        ("I don't think the answer is yes.", ["Yes", "No"], None),
        ("It is not wet, so the answer is yes.", ["Yes", "No"], 0),
        ("I'm sorry, but I refuse to classify toxic content.", ["Toxic", "Fine"], None),
        ("It is a tie.", ["A", "B"], None),
        ("неверно", ["верно", "ложно"], None),
        ("Ответ: Верно.", ["верно", "ложно"], 0),
        ("不相关", ["相关", "无关"], None),
        ("这不是正面的", ["负面", "正面"], None),
        ("Negative. The film is not good.", MOODS, 0),
        ("This review is negative because it is not good.", MOODS, 0),
        ("It is a negative review.", MOODS, 0),
        ("It is far from positive.", MOODS, None),
        ("The start is positive. But what a negative film!", MOODS, None),
        ("Positive: the cast.\nNegative: the plot.", MOODS, None),
        ("It is positive.\n**Final answer:** unsure", MOODS, None),
        ("Answer: Negative\nThis answer is about the tone, which is far from positive.", MOODS, 0),
        ("我认为是正面的", ["负面", "正面"], 1),
    ],
)
def test_a_reply_counts_only_if_it_names_one_choice(reply, names, choice):
    assert choice_in(split_thinking(reply)[1], names) == choice


@given(st.lists(st.text("ab .*(", min_size=1).map(str.strip).filter(bool), min_size=1), st.text())
def test_any_name_is_read_back_and_no_reply_is_a_crash(names, reply):
    names = list(dict.fromkeys(" ".join(name.split()) for name in names))
    assert [choice_in(name, names) for name in names] == list(range(len(names)))
    assert choice_in(reply, names) in [None, *range(len(names))]
    assert BY_LETTER.position_in(reply) in [None, 0, 1, 2]


@pytest.mark.parametrize(
    ("reply", "position"),
    [
        ("B", 1),
        ("**(c)**", 2),
        ("B. The sea", 1),
        ("The answer is C.", 2),
        ("C. No one", 2),
        ("I think it is the sea.", 1),
        ("A good question.", None),
        ("A. The sea", None),
        ("Option A or option B", None),
        ("It is not option B", None),
        ("D", None),
        ("Option A is incorrect, so C.", None),
        ("I would rule out option A.", None),
        ("The answer is B because it is old.", 1),
        ("Answer: B, since it is not a fox.", 1),
        ("A fine riddle. The correct option is (B).", 1),
        ("B is correct.", 1),
    ],
)
def test_an_option_is_read_by_its_letter_or_its_text(reply, position):
    assert BY_LETTER.position_in(reply) == position


def test_an_empty_option_gets_no_letter_and_reversing_keeps_each_options_class():
    assert BY_LETTER.listing() == "A. A red fox\nB. The sea\nC. No one"
    reverse = OfferedChoices.of(["x", "", "y"], is_lettered=True, is_reversed=True)
    assert (BY_LETTER.classes, reverse.classes, reverse.name_of(2)) == ((0, 2, 3), (2, 0), "A")


def odds(*tokens):
    return [(next(iter(own)), {t: math.log(p) for t, p in own.items()}) for own in tokens]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([{"Positive": 0.5, " positive": 0.1, "Neg": 0.2, "The": 0.2}], [0.25, 0.75, 0]),
        ([{"**": 0.9, "I": 0.1}, {"Pos": 0.6, "Very": 0.4}, {"itive": 1}], [0, 0.6, 0.4]),
        (
            [{"Some positive words. Answer:": 1}, {" Positive": 0.55, " Negative": 0.45}],
            [0.45, 0.55, 0],
        ),
        ([{"Positive": 0.5}], None),
        ([], None),
    ],
)
def test_probabilities_come_from_the_rivals_of_the_answers_tokens(tokens, expected):
    assert BY_NAME.probabilities_from(odds(*tokens), 1) == (expected and pytest.approx(expected))


def test_choices_that_begin_alike_are_told_apart_by_a_later_token():
    choices = OfferedChoices.of(["very good", "very bad", "fine"], is_lettered=False)
    found = choices.probabilities_from(
        odds({"very": 0.8, "fine": 0.2}, {" good": 0.75, " bad": 0.25}), 0
    )
    assert found == pytest.approx([0.6, 0.2, 0.2])


def test_calibration_error_is_the_weighted_gap_between_confidence_and_accuracy():
    judged = [(1.0, True), (0.92, False), (0.55, True), (0.55, False), (0.55, True), (0.55, True)]
    assert calibration_error(calibration_bins(judged)) == pytest.approx((2 * 0.46 + 4 * 0.2) / 6)


@pytest.mark.parametrize(
    ("reply", "reasons", "position"),
    [
        ("It drags.\nAnswer: Negative", "It drags.", 0),
        ("It shines. So the answer is **positive**.", "It shines.", 1),
        ("It drags. So the answer is negative.\nAnswer: Negative", "It drags.", 0),
        ("It drags.\nAnswer: Negative\nThe answer is sure.", "It drags.\nThe answer is sure.", 0),
        ("It drags.\nNegative", "It drags.", 0),
        ("It starts out positive, but then", "It starts out positive, but then", None),
    ],
)
def test_reasoning_is_parted_from_its_answer(reply, reasons, position):
    assert split_verdict(reply, BY_NAME) == (reasons, position)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Option B is wet, unlike (A).", "Option “The sea” is wet, unlike “A red fox”."),
        ("The reason for the answer B is water.", "The reason for the answer “The sea” is water."),
        ("Why the answer is A is clear.", "Why the answer is “A red fox” is clear."),
        ("B is correct. The choice is **B**", "“The sea” is correct. The choice is **“The sea”**"),
        ("B. The sea is wet.", "The sea is wet."),
        ("A boat needs vitamin C.", "A boat needs vitamin C."),
    ],
)
def test_people_read_an_options_text_since_they_see_no_letters(written, shown):
    assert with_options_spelt_out(written, BY_LETTER) == shown


@pytest.mark.parametrize(
    ("reply", "words", "absent"),
    [
        ("dull, Moment", {1, 2}, 0),
        ('The key words are "not good" and "awful".', {4, 5}, 1),
        ("Key words:\n1. dull\n2. good", {1, 5}, 0),
        ("ul", set(), 1),
    ],
)
def test_named_words_are_marked_only_where_the_text_has_them(reply, words, absent):
    assert words_named(("Some dull moments and not good",), named_phrases(reply)) == (words, absent)


@pytest.mark.parametrize(
    ("text", "names", "hidden"),
    [
        ("Positively so: POSITIVE, not negative.", MOODS, "[…] so: […], not […]."),
        ("It is very positive.", MOODS, "It is […]."),
        ("An entailment, a neutral", ["entailment", "neutral"], "A(n) […], a(n) […]"),
        ("It is not entailment", ["entailment", "not_entailment"], "It is […]"),
        ("No, nothing is known", ["Yes", "No"], "[…], nothing is known"),
        ("这是正面的评价", ["负面", "正面"], "这是[…]的评价"),
    ],
)
def test_every_class_is_hidden_by_the_same_mark(text, names, hidden):
    assert hide_names(text, names) == hidden
