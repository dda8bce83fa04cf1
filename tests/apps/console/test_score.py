import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.answers import FIELDS, Format, read_responses
from ml.data.writing import csv_bytes, unescape_formula
from ml.errors import InputError
from ml.results.plain import terminal
from ml.results.tables import tables_of
from ml.stats.analysis import analyse
from tests.support import tiny
from tests.support.commands import run
from tests.support.scripted import read_csv

HEADER = ["annotator", "item", "condition", "answer", "model_output", "gold"]
ROWS = [
    [f"{condition}{who}", item, condition, "ny"[(item + (item == who)) % 2], "ny"[item % 2], "y"]
    for condition in ("pe", "ne")
    for who in range(3)
    for item in range(4)
]


@pytest.fixture
def write(tmp_path):
    def write(rows, header=HEADER, name="answers.csv", **dialect):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([header, *rows])
        return tmp_path / name

    return write


def score(*arguments):
    (result,) = run("score", *arguments, "--json")
    return result


def test_the_values_that_feldhus_et_al_published(shared):
    result = score(shared / "data/responses/feldhus2023_imdb.csv")
    helpful = {r["condition"]: r["mean"] for r in result["ratings"] if r["rating"] == "helpful"}
    assert {
        s["condition"]: (
            s["answers"],
            *(round(100 * s[rate], 2) for rate in ("replication", "replication_model_wrong")),
            round(helpful[s["condition"]], 2),
        )
        for s in result["scores"]
    } == {
        "HM": (560, 90.75, 74.49, 4.73),
        "ER": (400, 85.94, 58.43, 4.19),
        "SMV": (560, 87.50, 63.90, 4.46),
        "GPT": (400, 94.06, 84.65, 5.80),
    }
    assert {row["design"] for row in result["comparisons"]} == {"within", "mixed"}


def test_each_file_is_a_line_and_without_gold_there_is_no_accuracy(write):
    paths = [write(ROWS), write([row[:5] for row in ROWS], HEADER[:5], "bare.csv")]
    full, bare = run("score", *paths, "--json")
    assert [full["file"], bare["file"]] == list(map(str, paths))
    assert [(s["question"], s["condition"], s["replication"]) for s in full["scores"]] == [
        ("simulatability", "ne", 0.75),
        ("simulatability", "pe", 0.75),
    ]
    assert bare["scores"][0]["accuracy"] is None
    assert bare["comparisons"] == full["comparisons"][:1]


def test_other_columns_and_spellings_give_the_same_scores(write):
    rows = [[w, f"{i}.0", c, f" {a.upper()}", int(o == "y"), g] for w, i, c, a, o, g in ROWS]
    path = write(
        rows, ["Who", "ITEM", "arm", "said", "Model output", "gold"], "b.csv", delimiter=";"
    )
    mapped = ["--annotator=who", "--condition=3", "--answer=said", "--label=0=n", "--label=1=y"]
    assert score(path, *mapped)["scores"] == score(write(ROWS))["scores"]
    with pytest.raises(InputError, match=r"no column 'annotator'.*--annotator COL"):
        score(path)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        *((column, "", f"line 7: the {name} is blank") for column, name in enumerate(HEADER)),
        (1, 0, "line 7: a duplicate of line 6: 'pe1' has already answered item '0'"),
        (3, "maybe", "line 7: unknown answer 'maybe'. The labels are 'n', 'y'"),
        (1, "#REF!", "line 7: the item is '#REF!', which stands for a blank"),
        (3, "NA", "line 7: unknown answer 'NA'"),
        (4, "yy", "line 7: unknown model_output 'yy'"),
        (5, "yy", "line 7: unknown gold 'yy'"),
        (6, "soon", "line 7: seconds is 'soon'"),
        (7, "perhaps", "line 7: excluded is 'perhaps'"),
    ],
)
def test_a_bad_cell_is_named_by_its_row(write, column, cell, message):
    rows = [[*row, 2.5, "false"] for row in ROWS]
    rows[5][column] = cell
    with pytest.raises(InputError, match=f"answers.csv, {message}"):
        score(write(rows, [*HEADER, "seconds", "excluded"]))


def test_what_is_doubtful_but_counts_is_noted_by_its_row(write):
    rows, notes = [[*row, 2.5, number % 5] for number, row in enumerate(ROWS)], []
    rows[5][4], rows[6][6], rows[7][7], rows[8][2] = "n", "", "", "pe."
    assert len(read_responses([write(rows, [*HEADER, "seconds", "easy"])], Format(), notes)) == 24
    for said in ["line 7: the model_output differs", "line 8: seconds is blank", "line 9: easy is"]:
        assert said in " ".join(notes)
    assert "line 10: no other answer has the condition 'pe.'" in notes[-1]


def batch(write, name, extra, rows):
    """As MTurk writes it: every cell quoted, and rows two cells short."""
    header = ["HITId", "WorkerId", "AssignmentStatus", "WorkTimeInSeconds", *extra]
    return write(rows, [*header, "Approve", "Reject"], name, quoting=csv.QUOTE_ALL)


def test_mturk_batches_with_several_items_to_a_hit_are_compared(write, tmp_path):
    numbers = (1, 10, 2)
    extra = [f"{column}{n}" for column in ("Input.pred", "Answer.q") for n in numbers]
    sent = {"A1X": ("Approved", "yny"), "A2X": ("Submitted", "yyy"), "A3X": ("Rejected", "nn?")}
    paths = [
        batch(
            write,
            f"{name}.csv",
            ["Input.id", *extra],
            [
                [name, w + name, status, 30, "set", *"yny", *said]
                for w, (status, said) in sent.items()
            ],
        )
        for name in ("ne", "lime")
    ]
    result = score(*paths, "--together", "--model-output=pred", "--out", tmp_path / "out")
    assert [(s["condition"], s["answers"], s["median_seconds"]) for s in result["scores"]] == [
        ("ne", 6, 10),
        ("lime", 6, 10),
    ]
    assert result["scores"][0]["replication"] == pytest.approx(5 / 6)
    assert result["comparisons"][0]["design"] == "between"
    assert [(e["annotator"], e["reason"]) for e in result["excluded"]] == [
        (worker, "rejected on MTurk") for worker in ("worker3", "worker6")
    ]
    assert "A1X" not in str(written := read_csv(tmp_path / "out/responses.csv"))
    assert [row["item"] for row in written[:3]] == ["set/1", "set/2", "set/10"]
    assert score(tmp_path / "out/responses.csv")["scores"] == result["scores"]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (["Answer.guess"], lambda said: [said or "{}"]),
        (["Answer.guess.label"], lambda said: [said]),
        (["Answer.guess.n", "Answer.guess.y"], lambda said: [said == "n", said == "y"]),
        (["Answer.taskAnswers"], lambda said: [json.dumps([{"guess": {"label": said}}])]),
    ],
)
def test_each_way_in_which_mturk_stores_a_choice(write, columns, cells):
    def scored(*said, status="Approved"):
        rows = [[f"H{i}", "A1X", status, 5, "ny"[i % 2], *cells(s)] for i, s in enumerate(said)]
        return score(batch(write, "b.csv", ["Input.model_output", *columns], rows))["scores"][0]

    assert scored("n", "y", "y", "y")["replication"] == 0.75
    with pytest.raises(InputError, match="line 3: the answer is blank"):
        scored("n", "", "y")
    with pytest.raises(InputError, match="line 2: AssignmentStatus is 'Thu Sep 22'"):
        scored("n", "y", status="Thu Sep 22")


CELLS = st.sampled_from(["", "a", "A", "b", "1", "1.0", "2", "7", "true", "NaN", "'=x", "{}", "-3"])
NAMES = [
    *FIELDS,
    "WorkerId",
    "HITId",
    "Answer.taskAnswers",
    "Answer.q1",
    "answer2",
    "item1",
    "easy",
]


@given(
    st.lists(st.sampled_from(NAMES), max_size=4),
    st.lists(st.lists(CELLS, min_size=9, max_size=9), max_size=6),
    st.booleans(),
)
def test_any_table_is_scored_or_refused_with_a_message(tmp_path_factory, extra, rows, is_sound):
    path, header = tmp_path_factory.getbasetemp() / "any.csv", [*HEADER[:5], *extra]
    rows = [[*sound[:5], *r] if is_sound else r for sound, r in zip(ROWS, rows, strict=False)]
    path.write_bytes(csv_bytes(header, (row[: len(header)] for row in rows)))
    try:
        responses = read_responses([path], Format(), [])
    except InputError as error:
        refusal = str(error)
    else:
        assert len(responses) >= len(rows)
        assert terminal(tables_of(analyse(responses)))
        return
    assert refusal.startswith(str(path))


def test_out_never_overwrites_the_answers(write, tmp_path):
    with pytest.raises(InputError, match="would overwrite"):
        score(write(ROWS, name="responses.csv"), "--out", tmp_path)


@given(st.text("'=+-@ 1a", min_size=1))
def test_the_guard_against_formulas_can_be_taken_off_again(text):
    ((written,),) = csv.reader(csv_bytes([text], []).decode().splitlines())
    assert unescape_formula(written) == text
    assert not written.lstrip().startswith(("=", "@"))


def test_power_and_cost_of_a_study_file(tmp_path):
    study = tiny.write_study(tmp_path, design={"items": 8, "annotators": 5})
    (found,) = run("power", study, "--conditions=3", "--minutes=6", "--rate=£10", "--json")
    assert (found["annotators"], found["items"], found["seats"], found["cost"]) == (5, 8, 30, 30)
    assert found["corrected"]["smallest_gain"] > found["smallest_gain"] > 0.1
    (found,) = run("power", "--annotators=30", "--gain=10", "--minutes=30", "--fee=50%", "--json")
    assert (found["gain"], found["cost"], round(found["power"], 1)) == (0.1, 540, 0.9)
    assert found["cost_needed"] == 18 * found["annotators_needed"]


def test_power_takes_its_variances_from_a_pilot(write):
    (typical,), (piloted,) = run("power", "--json"), run("power", "--pilot", write(ROWS), "--json")
    assert piloted["sd"]["annotator"] == 0 < typical["sd"]["annotator"]
    assert piloted["power"] != typical["power"]


def test_lajewska_and_balogs_pooled_rates_are_reproduced_without_model_outputs(shared):
    path = shared / "data/responses/lajewska2026.csv"
    (found,) = run("score", path, "--weight", "answers", "--json")
    rates = {
        c["condition"]: [round(100 * c[k]) for k in ("before", "after")] for c in found["changes"]
    }
    assert rates == {
        "grounding": [23, 56],
        "information_coverage": [36, 55],
        "source_attribution": [25, 54],
    }
    assert (found["reliance"], {score["replication"] for score in found["scores"]}) == ([], {None})


def test_a_factor_is_no_rating_and_an_unpaired_first_answer_is_noted(tmp_path):
    rows = [
        [f"{condition}{who}", item, condition, "y", "ny"[item % 2], phase, dose]
        for dose, condition in enumerate("abc", 1)
        for who, item, phase in [(0, 0, "before"), (0, 0, "after"), (0, 1, "before")]
    ]
    (path := tmp_path / "a.csv").write_bytes(csv_bytes([*HEADER[:5], "phase", "dose"], rows))
    responses = read_responses([path], Format(), notes := [])
    assert not any(response.ratings for response in responses)
    assert "line 4; line 7; line 10: no 'after' answer" in notes[-1]
