"""Model-written answers in other tools' layouts. In each file, people match 3 outputs of 4."""

import json

import pytest

from ml.data.answers import Format, read_responses
from ml.data.answers.numbers import parse_numbers
from ml.errors import InputError
from tests.ml.data.test_layouts import annotation
from tests.support.commands import run
from tests.support.reading import as_csv, as_lines

OUTPUTS, SAID = ["yes", "no", "yes", "no"], ["yes", "no", "yes", "yes"]
TRIALS = list(zip(range(1, 5), OUTPUTS, SAID, strict=True))
PEOPLE = ["A", "B", "C"]
LONG = ["annotator", "item", "condition", "answer", "model_output"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key.csv").write_text(as_csv(["item", "pred"], *(t[:2] for t in TRIALS)))
    return tmp_path


@pytest.fixture
def score(folder):
    def score(content, *options):
        (folder / "x.txt").write_text(content)
        (result,) = run("score", "x.txt", *options, "--json")
        return [(s["annotators"], s["answers"], s["replication"]) for s in result["scores"]]

    return score


@pytest.fixture
def responses(folder):
    def responses(content, **form):
        (folder / "x.csv").write_text(content)
        return read_responses([folder / "x.csv"], Format(**form), notes := []), " ".join(notes)

    return responses


def batch(columns, cells):
    rows = (
        [f"H{n}", who, output, *cells(n, output, said)]
        for who in PEOPLE
        for n, output, said in TRIALS
    )
    return as_csv(["HITId", "WorkerId", "Input.pred", *columns], *rows)


def buttons(_, __, said):
    return [said == "no", said == "yes"]


def wide(answer, output="pred{}", first="annotator"):
    names = [pattern.format(n) for pattern in (answer, output) for n in range(1, 5)]
    return as_csv([first, "condition", *names], *([p, "ne", *SAID, *OUTPUTS] for p in PEOPLE))


def qualtrics(*extra):
    header = ["ResponseId", "Status", "Progress", "PROLIFIC_PID", *(f"{n}_Q5" for n in range(1, 5))]
    ids = [json.dumps({"ImportId": name}) for name in header]
    return as_csv(header, header, ids, *([f"R_{p}", 0, 100, p, *SAID] for p in PEOPLE), *extra)


def jspsych(**person):
    trials = [{"trial_index": n, "item": n, "pred": o, "response": s} for n, o, s in TRIALS]
    return [each | person for each in [{"trial_index": 0, "response": 0}, *trials]]


KEYED = ["--answer=Q5", "--item-table=key.csv", "--set=condition=ne"]
LAYOUTS = {
    "input-answer": (batch(["Input.answer", "Answer.q"], lambda n, o, s: [o, s]), []),
    "input-answers": (
        batch(["Input.answer1", "Input.answer2", "Answer.q"], lambda n, o, s: [o, o, s]),
        [],
    ),
    "input-question": (batch(["Input.question", "Answer.q"], lambda n, o, s: [f"Why {n}?", s]), []),
    "pair": (batch(["Input.text1", "Input.text2", "Answer.q"], lambda n, o, s: ["a", n, s]), []),
    "buttons": (batch(["Answer.no.on", "Answer.yes.on"], buttons), []),
    "prefixed-buttons": (batch(["Answer.q_no.on", "Answer.q_yes.on"], buttons), []),
    "valued-buttons": (batch(["Answer.b1.no", "Answer.b2.yes"], buttons), []),
    "packed-buttons": (
        batch(
            ["Answer.taskAnswers"],
            lambda n, o, s: [json.dumps([{k: {"on": k == s} for k in OUTPUTS}])],
        ),
        [],
    ),
    "buttons-and-consent": (
        batch(
            ["Answer.no.on", "Answer.yes.on", "Answer.agree.on"], lambda *t: [*buttons(*t), True]
        ),
        [],
    ),
    "answer-called-question": (batch(["Answer.question"], lambda n, o, s: [s]), []),
    "wide-with-no-known-name": (
        as_csv(
            ["Who", *(f"What did the model say of this review? [{n}]" for n in range(1, 5))],
            *([p, *SAID] for p in PEOPLE),
        ),
        ["--answer=What did the model say of this review? [*]", *KEYED[1:]],
    ),
    "wide": (wide("Q{}"), ["--answer=Q"]),
    "wide-matrix": (wide("Q1_{}", "pred_{}").replace("annotator", "Q10"), ["--answer=Q1"]),
    "wide-suffix": (wide("item{}_answer", "item{}_pred"), []),
    "wide-any-id": (wide("said [{}]"), ["--answer=said [*]"]),
    "wide-no-ids": (wide("Q{}", first="Timestamp"), ["--answer=Q"]),
    "qualtrics": (
        qualtrics(["R_P", 1, 100, "", *OUTPUTS], ["R_T", "Survey Test", 9, "", *OUTPUTS]),
        KEYED,
    ),
    "jatos": (as_lines(jspsych(workerId=p, condition="ne") for p in PEOPLE), []),
    "jatos-no-ids": (
        as_lines(jspsych(condition="ne") for _ in PEOPLE),
        ["--annotator=result_number"],
    ),
    "label-studio": (
        as_lines(
            {"id": n, "data": {"pred": o}, "annotations": [annotation(s, p) for p in PEOPLE]}
            for n, o, s in TRIALS
        ),
        ["--set=condition=ne"],
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_score(score, name):
    content, options = LAYOUTS[name]
    assert score(content, "--model-output=pred", *options) == [(3, 12, 0.75)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            batch(["Input.answer", "Answer.a", "Answer.b"], lambda *_: "yyy"),
            [],
            "could be 'Answer.a', 'Answer.b'.*--answer",
        ),
        (
            batch(["Answer.no.on", "Answer.yes.on"], lambda *_: [True, True]),
            [],
            r"unknown answer 'no\|yes'",
        ),
        (
            batch(["answer", "Answer.q"], lambda n, o, s: [o, s]),
            [],
            "could be 'answer', 'Answer.q'",
        ),
        (
            batch(["Answer.q1", "Answer.q2"], lambda n, o, s: [o, s]),
            [],
            "'Answer.q1' or column 'Answer.q2'",
        ),
        (
            batch(["Answer.q"], lambda n, o, s: [s]),
            ["--gold=Answer.q"],
            "cannot be both the answer",
        ),
        (
            as_csv(["Q0", "Q1", "Q2", "Q3"], SAID),
            ["--answer=Q", *KEYED[1:]],
            "item '0' is not in key.csv",
        ),
        (
            as_csv(
                [*LONG[:4], "pred", "question"],
                *(["A", n, "ne", s, o, f"Why {o}?"] for n, o, s in TRIALS),
            ),
            [],
            "--set question=simulatability.*--question question",
        ),
        (LAYOUTS["jatos-no-ids"][0], [], "--annotator COL, which is result_number if"),
        (qualtrics(["R_D", 0, 100, "A", *SAID]), KEYED, "'PROLIFIC_PID' has 'a' in several rows"),
        (
            as_csv(["text", "pred", "answer1", "answer2"], ["a", "y", "y", "n"]),
            [],
            "each row has one output",
        ),
        (
            wide("Q{}").replace("pred4", "prde4"),
            ["--answer=Q"],
            "do not match the answer's 4, for '4'",
        ),
        (
            as_csv(LONG[:4], ["A", 9, "ne", "no"]),
            ["--item-table=key.csv"],
            "line 2: the item '9' is not in key.csv",
        ),
    ],
)
def test_what_is_unclear_is_asked_about(score, content, options, message):
    with pytest.raises(InputError, match=message):
        score(content, "--model-output=pred", *options)


@pytest.mark.parametrize("name", ["jatos-no-ids", "wide-no-ids"])
def test_people_known_by_their_place_are_not_merged_across_files(folder, name):
    content, options = LAYOUTS[name]
    for file in ("a.txt", "b.txt"):
        (folder / file).write_text(content)
    options = [*options, "--model-output=pred", "--set=condition={file}", "--together", "--json"]
    (result,) = run("score", "a.txt", "b.txt", *options)
    assert [score["condition"] for score in result["scores"]] == ["a", "b"]
    assert result["comparisons"][0]["design"] == "between"


def test_a_gold_label_is_the_uploaded_one_and_never_the_answer_of_the_same_name(responses):
    content = LAYOUTS["label-studio"][0].replace('"pred"', '"tone"')
    found, _ = responses(content, columns={"gold": "tone"}, values={"condition": "ne"})
    assert [response.gold for response in found[::3]] == OUTPUTS


def test_a_wide_sheets_blanks_and_other_questions_are_left_out_with_a_note(responses):
    content = as_csv(
        ["annotator", "condition", "seconds", "Q1", "Q2", "Q3", "gold1", "gold2"],
        ["A", "ne", "12,5", "yes", "no", 34, "yes", "no"],
        ["B", "ne", 8, "", "yes", 51, "yes", "no"],
        ["C", "ne", 1, "NA", "NA", 28, "NA", "NA"],
    )
    found, notes = responses(content, columns={"answer": "Q"})
    assert [(r.item, r.seconds) for r in found] == [("Q1", 6.25), ("Q2", 6.25), ("Q2", 8)]
    assert "'Q3' is not scored" in notes
    assert "skipped 3 blank cell(s)" in notes


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (lambda who, n: f"When was bridge {n} built?", {"simulatability"}),
        (lambda who, n: f"q{n}", {"simulatability"}),
        (lambda who, n: "forward" if who == "A" else "What is it?", {"forward", "What is it?"}),
        (lambda who, n: "accuracy" if n < 3 else "simulatability", {"accuracy", "simulatability"}),
    ],
)
def test_an_items_own_question_is_no_questionnaire(responses, question, expected):
    rows = ([p, n, "ne", s, o, question(p, n)] for p in PEOPLE for n, o, s in TRIALS)
    found, notes = responses(as_csv([*LONG, "question"], *rows))
    assert {response.question for response in found} == expected
    assert ("each item's own question" in notes) == (len(expected) == 1)


def test_ids_that_differ_in_case_are_one_person_with_a_note(responses):
    found, notes = responses(
        as_csv(LONG, *(["Ann" if n < 3 else "ann", n, "ne", s, o] for n, o, s in TRIALS))
    )
    assert {response.annotator for response in found} == {"Ann"}
    assert "line 4: the annotator(s) 'ann' are taken for 'Ann'" in notes


def test_answers_that_never_differ_between_people_are_noted(responses):
    rows = ([p, n, "ne", s, o] for p in PEOPLE for n, o, s in TRIALS)
    assert "everyone gave the same answer to each item" in responses(as_csv(LONG, *rows))[1]


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ("1,200 2.5", 1200),
        ("1,200 2,5", 1.2),
        ("1,200 1,300.5", 1200),
        ("1,200 1,000,000", 1200),
        ("1.200 2,5", 1200),
        ("1.200 3", 1.2),
        ("0,200 3", 0.2),
        ("1.200,5 3", 1200.5),
        ("1,200 950", None),
        ("1,200 2,5 2.5", None),
    ],
)
def test_a_comma_means_what_the_other_numbers_show(cells, value):
    assert parse_numbers(cells.split())[0].get(cells.split()[0]) == value


def test_a_number_with_two_readings_is_noted_or_refused(responses):
    def timed(*seconds):
        rows = (["A", n, "ne", s, o, t] for (n, o, s), t in zip(TRIALS, seconds, strict=False))
        return responses(as_csv([*LONG, "seconds"], *rows))

    assert "line 2: seconds is '1,200', which is read as 1200" in timed("1,200", 2.5)[1]
    with pytest.raises(InputError, match=r"line 2: seconds is '1,200', which could be 1200 or 1.2"):
        timed("1,200", 950)


def test_the_encoding_of_answers_can_be_stated(folder):
    rows = (["A", n, "Café", s, o] for n, o, s in TRIALS)
    (folder / "x.csv").write_text(as_csv(LONG, *rows), "mac-roman")
    (result,) = run("score", "x.csv", "--encoding=mac-roman", "--json")
    assert result["scores"][0]["condition"] == "Café"
