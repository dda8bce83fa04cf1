"""The exported analysis.R, as Rscript runs it."""

import csv
import os
import subprocess
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from ml.data.responses import COLUMNS, Response
from ml.data.writing import csv_bytes, unescape_formula
from ml.results.mixed_model import r_script
from ml.stats.analysis import AnalysisPlan, analyse
from ml.stats.comparisons import holm
from tests.support.servers import program

HOSTILE = '="); stop("ran \\ 雪😀'


@cache
def rscript():
    check = [program("Rscript"), "-e", 'stopifnot(nzchar(system.file(package = "lme4")))']
    if subprocess.run(check, capture_output=True).returncode:
        pytest.skip("R's package lme4 is not installed: see .ci/run")
    return check[0]


def export(folder, responses, **settings):
    folder.mkdir(exist_ok=True)
    columns = [*COLUMNS, "abstained", "left", "right"]
    rows = ([*(getattr(r, name) for name in columns), r.ratings.get("useful")] for r in responses)
    (folder / "responses.csv").write_bytes(csv_bytes([*columns, "useful"], rows))
    (folder / "analysis.R").write_bytes(r_script(**settings))
    return folder / "analysis.R"


def run(*arguments, cwd="/", locale="C.UTF-8"):
    environment = os.environ | {"LC_ALL": locale}
    done = subprocess.run([rscript(), *arguments], cwd=cwd, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return " ".join(done.stdout.decode().split())


def comparisons(folder):
    with (folder / "lme4_comparisons.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        (row["question"], row["metric"], *map(unescape_formula, (row["a"], row["b"]))): row
        for row in rows
    }


def answers(log_odds, question="simulatability", *, phase="", is_within=False, seed=0):
    """Eight people in each condition answer ten items. "01" is right, and "1" and "NA" are not."""
    draw = np.random.default_rng(seed)
    people, items = draw.normal(0, 0.4, 8), draw.normal(0, 0.4, 10)
    return [
        Response(
            *(f"{'' if is_within else condition}{person}", item, question, condition),
            answer="01" if draw.random() < expit(own + skill + ease) else ["1", "NA"][item % 2],
            model_output="01" if question == "simulatability" else None,
            gold="01" if question == "accuracy" else None,
            phase=phase,
        )
        for condition, own in log_odds.items()
        for person, skill in enumerate(people)
        for item, ease in enumerate(items)
    ]


def test_names_stay_text_and_the_differences_match_ours(tmp_path):
    kept = answers({"ne": -1, "NA": 0, "T": 0, HOSTILE: 1.5})
    wrong = [each._replace(answer="1") for each in kept if each.condition == HOSTILE]
    left_out = [each._replace(excluded=True, exclusion='a "b",\nc') for each in wrong]
    left_out += [each._replace(abstained=True) for each in wrong]
    primary = [("ne", HOSTILE), ("T", "NA")]
    tests = [("simulatability", "replication", *pair) for pair in primary]
    folder = tmp_path / "a folder"
    script = export(folder, kept + left_out, primary=tests, is_simulated=True)
    printed = run(script, locale="C")

    assert script.read_text().startswith("# Simulated answers")
    assert printed.startswith("Simulated answers")
    assert "~ condition + (1 | annotator) + (1 | item) + (1 | item:condition) Data" in printed
    rows = {key[2:]: row for key, row in comparisons(folder).items()}
    assert len(rows) == 6
    for ours in analyse(kept).comparisons:
        pair, sign = ((ours.a, ours.b), 1) if ours.a != "NA" else (("T", "NA"), -1)
        assert sign * float(rows[pair]["difference"]) == pytest.approx(ours.difference, abs=0.02)
    corrected = {pair: float(row["p_holm"]) for pair, row in rows.items() if row["p_holm"]}
    expected = holm([float(rows[pair]["p"]) for pair in primary])
    assert corrected == pytest.approx(dict(zip(primary, expected, strict=True)))
    assert corrected["ne", HOSTILE] < 0.001 < 0.05 < corrected["T", "NA"]
    assert {(row["converged"], row["simulated"]) for row in rows.values()} == {("true", "true")}


def test_changes_win_rates_and_ratings_match_ours_when_the_script_is_sourced(tmp_path):
    changes = answers({"A": 0, "B": -1.5}, "accuracy", phase="before", seed=1)
    changes += answers({"A": 0, "B": 1}, "accuracy", phase="after", seed=2)
    choices = [
        each._replace(answer="AB"[each.answer == "01"], left=sides[0], right=sides[1])
        for each in answers({"all": 1.5}, "preference")
        for sides in [["AB", "BA"][each.item % 2]]
    ]
    rated = [
        each._replace(answer="", ratings={"useful": 2 + 3 * (each.answer == "01")})
        for each in answers({"A": -1, "B": 1}, "ratings", is_within=True)
    ]
    export(tmp_path / "study", changes + choices + rated, ratings=["useful"])
    printed = run("-e", 'source("study/analysis.R"); cat(length(results$models))', cwd=tmp_path)

    assert printed.endswith(" 3")
    assert "Simulated" not in printed
    for term in ["condition * phase", "annotator:phase", "item:phase", "annotator:condition)"]:
        assert term in printed
    (preference,) = analyse(choices, AnalysisPlan(side_by_side=["A", "B"])).preferences
    ours = {
        ("accuracy", "accuracy", "A", "B"): analyse(changes).comparisons[0].difference,
        ("preference", "win_rate", "A", "B"): -preference.difference,
        ("ratings", "useful", "A", "B"): analyse(rated).comparisons[0].difference,
    }
    rows = comparisons(tmp_path / "study")
    differences = {key: float(row["difference"]) for key, row in rows.items()}
    assert differences == pytest.approx(ours, abs=0.03)
    assert all(float(row["p_holm"]) < 0.01 for row in rows.values())


def test_what_cannot_be_modelled_is_said_plainly(tmp_path):
    script = export(tmp_path, [])
    assert "There are no answers to model." in run(script)
    assert comparisons(tmp_path) == {}

    constant = answers({"A": 99, "B": 99}, "accuracy")
    one_condition = [each._replace(question="alone") for each in answers({"A": 0})]
    export(tmp_path / "other", constant + one_condition + answers({"A": 0, "B": 0, "C": 99}))
    printed = run(script, tmp_path / "other/responses.csv")
    assert "The outcome is the same for every answer" in printed
    assert "Fewer than two conditions have answers" in printed
    rows = {key[2:]: row for key, row in comparisons(tmp_path / "other").items()}
    assert [pair for pair, row in rows.items() if row["p"]] == [("A", "B")]
    assert rows["A", "C"]["note"].startswith("Condition C is left out: its outcome is constant")
