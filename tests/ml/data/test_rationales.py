import pytest
from django.utils.html import escape
from hypothesis import given
from hypothesis import strategies as st

from ml.data.entries import read_entries
from ml.data.rationales import parse_rationale
from ml.errors import InputError

_WORDS = st.text("ab<>&'é", min_size=1) | st.sampled_from(["&amp;", "a<b", "&copy=2"])


@pytest.mark.parametrize(
    "cell",
    [
        "0 1 1",
        "0,1,1",
        "[0.0, 1.0, 1.0]",
        "False; TRUE; true",
        "Fish <mark>&amp; chips</mark>",
        '<span>Fish</span> <span class="active">&</span> <span class="x active">chips</span>',
        "<span class='inactive'>Fish</span> <span class=active>& chips</span>",
        "Fish <MARK>&</MARK> ch<mark>ip</mark>s",
    ],
)
def test_flags_and_markup_read_alike(cell):
    assert parse_rationale(cell, ("Fish & chips",)) == (False, True, True)


def test_the_text_without_marks_has_no_word_marked():
    assert parse_rationale("Fish and chips", ("Fish and", "chips")) == (False,) * 3


def test_other_tags_are_part_of_the_text():
    assert parse_rationale("<mark>Bad.</mark> <br />No", ("Bad. <br />No",)) == (True, False, False)


@pytest.mark.parametrize("write", [escape, str])
@given(st.lists(st.tuples(_WORDS, st.booleans()), min_size=1))
def test_markup_gives_back_its_marks_whether_or_not_it_is_escaped(write, words):
    cell = " ".join(f'<span class="{"active" * on}">{write(word)}</span>' for word, on in words)
    text = " ".join(word for word, _ in words)
    assert parse_rationale(cell, (text,)) == tuple(on for _, on in words)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("0 1", "has 2 flags for 3 words"),
        ("0 1 maybe", "holds 'maybe'"),
        ("<mark>Fish</mark> or chips", "is of another text: word 2 is 'and'"),
        ("<mark>Fish</mark> and chips too", "goes on after the text's 3 words"),
    ],
)
def test_a_rationale_that_does_not_fit_names_its_line(tmp_path, cell, message):
    (path := tmp_path / "x.csv").write_text(f"text,why\nNo peas,1 0\nFish and chips,{cell}\n")
    with pytest.raises(InputError, match=rf"x\.csv, line 3: the rationale {message}"):
        read_entries(path, text=["text"], rationale="why", notes=[])


def test_json_may_hold_a_list_and_a_row_may_have_none(tmp_path):
    rows = '{"text": "No peas", "why": [1, 0]}\n{"text": "Chips", "why": null}\n'
    (path := tmp_path / "x.jsonl").write_text(rows)
    entries = read_entries(path, text=["text"], rationale="why", notes=[])
    assert [entry.rationale for entry in entries] == [(True, False), None]


def test_every_highlight_in_yelp_hat_is_read(shared):
    path = shared / "data/yelp_hat/part1.csv"
    entries = read_entries(path, text=["Input.text"], rationale="Answer.html_output", notes=[])
    marked = sum(sum(entry.rationale) for entry in entries)
    assert (len(entries), marked) == (900, path.read_text("utf-8").count('class=""active""'))
