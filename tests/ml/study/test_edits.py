import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.marking import differences
from ml.errors import InputError
from ml.models.substitution import substitutions
from ml.study.edits import Edit
from ml.study.loading import load_study
from tests.support import tiny

TEXTS = st.lists(st.sampled_from(["a", "b", "c.", "雪", " ", "\n"]), max_size=12).map(" ".join)
PAIRS = """text,label,predicted,id
a snow film,0,0,x
a fire story,1,1,y
a fire film,1,1,x
alone,0,0,z
a  snow film,0,0,x
a fire tale,1,0,y
"""


def load(folder, pairs=PAIRS, **changes):
    (folder / "pairs.csv").write_text(pairs)
    changes = {"items": {"file": "pairs.csv"}, "edits": {"pair": "id"}} | changes
    return load_study(
        tiny.write_study(folder, **{"design": {"protocol": "counterfactual"}} | changes)
    )


def test_the_first_row_of_a_pair_is_the_original_and_what_is_unused_is_said(tmp_path):
    study = load(tmp_path)
    assert [item.row for item in study.items] == [1, 2]
    assert study.edits == [Edit(1, ("a fire film",), 1, 1, 3), Edit(2, ("a fire tale",), 1, 0, 6)]
    assert "pairs.csv, line 6: is the same as its original" in study.notes[0]
    assert "1 original(s) have no edit" in study.notes[1]


def test_a_sample_of_rows_keeps_pairs_together(tmp_path):
    study = load(tmp_path, items={"file": "pairs.csv", "rows": 1})
    assert [edit.of for edit in study.edits] == [item.row for item in study.items] == [1]


def test_only_originals_need_explanations(tmp_path):
    (tmp_path / "why.jsonl").write_text('{"row": 2, "explanation": "Fire."}')
    study = load(tmp_path, conditions={"why": {"file": "why.jsonl"}})
    assert (study.items[0].row, study.edits) == (2, [Edit(2, ("a fire tale",), 1, 0, 6)])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edits": {"pair": "batch"}}, "pairs.csv: there is no column 'batch'"),
        ({"edits": {"pair": "label"}}, "column 'label' cannot also join the pairs"),
        ({"pairs": PAIRS.replace(",z", ",")}, "line 5: column 'id' is empty"),
        ({"pairs": PAIRS[: PAIRS.index("a fire film")]}, "no two rows with different texts share"),
        ({"edits": {}}, "an 'external' model cannot be run on new edits"),
        ({"edits": {"pair": "id", "backbone": "a/b"}}, "give pair or backbone, not both"),
        ({"design": {}}, r"\[edits\] is not for the protocol 'forward'"),
    ],
)
def test_unusable_edits_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **changes)


@given(TEXTS, TEXTS)
def test_the_marked_edit_reads_as_either_text(before, after):
    (pieces,) = differences([before], [after])

    def without(left_out):
        return " ".join(string for string, mark in pieces if mark != left_out).split()

    assert (without("added"), without("removed")) == (before.split(), after.split())


def test_only_the_changed_words_are_marked():
    (pieces,) = differences(["not a bad film at all"], ["a very good film"])
    assert [piece for piece in pieces if piece[1]] == [
        ("not", "removed"),
        ("bad", "removed"),
        ("very good", "added"),
        ("at all", "removed"),
    ]


@pytest.mark.parametrize("words", [1, 2])
def test_a_masked_model_replaces_so_many_whole_words_and_keeps_their_case(masked_model, words):
    inputs = [("The film was (SNOW).", "a [MASK] story"), ("1 2 3",), ("old",)]
    made = substitutions(masked_model, inputs, words=words, tries=12, seed=0)
    assert made == substitutions(masked_model, inputs, words=words, tries=12, seed=0)
    assert (len(made[0]) > 6, made[1], len(made[2]) > 2) == (True, [], True)
    for edit in made[0]:
        pairs = zip(" ".join(inputs[0]).split(), " ".join(edit).split(), strict=True)
        changed = [(old, new) for old, new in pairs if old != new]
        assert len(changed) == words
        for old, new in changed:
            assert new.strip("[]().").lower() in [*tiny.KEYWORDS, *tiny.FILLER]
            assert (old.islower(), old[-1] == ".") == (new.islower(), new[-1] == ".")


def test_a_model_that_cannot_fill_in_words_is_refused(backbone):
    with pytest.raises(InputError, match="not trained to fill in masked words"):
        substitutions(backbone, [("a film",)], words=1, tries=1, seed=0)
