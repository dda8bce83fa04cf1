"""Changes from before to after, and ratings beside scores, on answers worked out by hand."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.answers import Format, read_responses
from ml.data.responses import Response
from ml.errors import InputError
from ml.results.tables import tables_of
from ml.stats.analysis import AnalysisPlan, analyse


def sitting(who, condition, hits, phase="", ratings=None):
    return [
        Response(who, item, "simulatability", condition, hit, "1", phase=phase)._replace(
            ratings={"helpful": float(ratings[item])} if ratings else {}
        )
        for item, hit in enumerate(hits)
    ]


def test_the_effect_is_each_persons_change_and_not_where_they_end():
    people = [("a", "ne", "1110", "1110"), ("b", "ne", "1101", "1111")]
    people += [("c", "pe", "0000", "1100"), ("d", "pe", "0010", "0111"), ("e", "pe", "1111", "")]
    analysis = analyse(
        [
            response
            for who, condition, before, after in people
            for response in sitting(who, condition, before, "before")
            + sitting(who, condition, after, "after")
        ]
    )
    assert [(c.annotators, c.before, c.after, c.difference) for c in analysis.changes] == [
        (2, 0.75, 0.875, 0.125),
        (2, 0.125, 0.625, 0.5),
    ]
    (row,) = analysis.comparisons
    assert (row.effect, row.difference) == ("change", 0.375)
    assert [score.replication for score in analysis.scores] == [0.875, 0.625]


def test_a_rating_is_set_against_the_gain_on_the_same_items():
    control = sitting("a", "ne", "1100") + sitting("b", "ne", "1100")
    rated = sitting("c", "pe", "1110", ratings="5511") + sitting("d", "pe", "1101", ratings="7766")
    gain, score = analyse(control + rated).associations
    assert (score.measure, score.split, score.rated_lower, score.rated_higher) == (
        *("score", "items"),
        *(0.5, 1),
    )
    assert (gain.measure, gain.rated_lower, gain.rated_higher) == ("gain", 0.5, 0)


def test_one_rating_for_each_person_splits_the_people():
    people = {"a": ("1000", "1111"), "b": ("1100", "2222"), "c": ("1111", "5555")}
    (row,) = analyse(
        [r for who, (hits, said) in people.items() for r in sitting(who, "pe", hits, ratings=said)]
    ).associations
    assert (row.split, row.rated_lower, row.rated_higher) == ("people", 0.375, 1)
    assert (row.p, row.verdict) == (None, "cannot tell")


@given(
    st.dictionaries(
        st.tuples(*map(st.sampled_from, ["pqr", range(3), ["ne", "x"], ["before", "after"]])),
        st.tuples(st.sampled_from("01"), st.sampled_from([{}, {"r": 1.0}, {"r": 4.0}])),
    ),
    st.sampled_from(["score", "change"]),
)
def test_any_answers_give_sound_changes_and_associations(answers, effect):
    responses = [
        Response(who, item, "accuracy", condition, hit, "1", "0", ratings=ratings, phase=phase)
        for (who, item, condition, phase), (hit, ratings) in answers.items()
    ]
    analysis = analyse(responses, AnalysisPlan(effect=effect))
    json.dumps(asdict(analysis), allow_nan=False)
    assert all(len(row) == len(t.header) for t in tables_of(analysis) for row in t.rows)
    for row in [*analysis.changes, *analysis.associations, *analysis.comparisons]:
        assert (row.p is None) == (row.verdict == "cannot tell")
        assert row.p is None or (row.low <= row.difference <= row.high and row.p <= row.p_holm)


def test_a_files_phases_are_read_only_if_they_are_before_and_after(tmp_path):
    def read(first, second, item=1, **form):
        lines = ["annotator,item,condition,answer,model_output,Phase", f"a,1,x,0,1,{first}"]
        (path := tmp_path / "a.csv").write_text("\n".join([*lines, f"a,{item},x,1,0,{second}"]))
        return [r.phase for r in read_responses([path], Format(**form), notes)]

    notes = []
    assert read("Pre", " post") == read("before", "AFTER") == ["before", "after"]
    assert read("trial", "main", item=2) == ["", ""]
    assert "the phase is not 'before' and 'after', so it is not used" in notes[-1]
    with pytest.raises(InputError, match="line 3: the phase is '', and should be before or after"):
        read("before", "")
    with pytest.raises(InputError, match="line 2: the phase is 'trial'"):
        read("trial", "after", columns={"phase": "Phase"})
