"""Each published design: its template's study file, on real materials. The annotators are scripts.

Where the materials lack outputs, explanations or follow-ups, a test makes them up and says so.
"""

import csv
import html
import json
import re
import tomllib
from collections import Counter, defaultdict
from itertools import product

import openpyxl
import pytest
import tomli_w

from apps.studies.building import study_build
from apps.studies.services import study_open
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.templates import get_template
from tests.support.commands import run
from tests.support.scripted import read_csv
from tests.support.transcripts import transcript

pytestmark = [pytest.mark.django_db, pytest.mark.journey]

LSAT_REASONS = [f"choices.{letter}.explanation" for letter in "ABCD"]
SENTIMENTS = {"0": "Negative", "1": "Positive"}


@pytest.fixture
def data(shared):
    return shared / "data"


@pytest.fixture
def template():
    """Gives a template's study file as a dictionary, to put real data in."""

    def template(name):
        return tomllib.loads(get_template(name).files("tiny")["study.toml"].decode())

    return template


@pytest.fixture
def write_rows(tmp_path):
    def write_rows(rows, name="items.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    return write_rows


@pytest.fixture
def run_study(tmp_path, take_part):
    """Build a study, and have a script finish each condition. Gives each condition's pages."""

    def run_study(file, people=None, fill=lambda page: {}):
        if "annotators" in file["design"]:
            file["design"]["annotators"] = 2
        # Scripts rush and always give one answer, so they would be excluded and replaced.
        file.pop("checks", None)
        (tmp_path / "study.toml").write_text(tomli_w.dumps(file), "utf-8")
        study_open(study := study_build(make_plan(load_study(tmp_path / "study.toml"))))
        seen = {}
        # A newcomer joins the emptiest questionnaire.
        for number in range(people or study.questionnaires.count()):
            pages = take_part(study, fill, number)
            assert "Your completion code" in pages[-1]
            condition = study.annotators.latest("pk").seat.questionnaire.condition
            seen[condition] = [
                re.sub(r'<details class="reminder".*?</details>', "", page, flags=re.S)
                for page in pages
            ]
        assert set(seen) == set(file["design"]["conditions"])
        return seen

    return run_study


def words(page):
    """The words of a page, without their marks."""
    main = page[page.index("<main") : page.index("</main>")]
    return squeezed(html.unescape(re.sub(r"<[^>]*>", "", main)))


def squeezed(text):
    return " ".join(text.split())


def with_text(pages, text):
    """The pages that ask the main question about a text, in order."""
    return [page for page in asking(pages) if squeezed(text) in words(page)]


def asking(pages, name="answer"):
    return [page for page in pages if f'name="{name}"' in page]


def read_sheet(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_table(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def read_rationales(data):
    """Joshi et al.'s questions that have a rationale from each model, with their labels."""
    questions = defaultdict(dict)
    for line in (data / "joshi2023/rationale_utility.json").read_text("utf-8").splitlines():
        row = json.loads(line)
        questions[row["question"]] |= {
            "question": row["question"],
            "label": "yes" if row["ground_truth_label"] else "no",
            row["rationale_source"]: row["rationale"],
        }
    models = ("t5large", "t53b", "gpt3")
    return [row for row in questions.values() if all(row.get(model) for model in models)]


def opposite(label):
    return {"yes": "no", "no": "yes"}[label]


def use_lsat(file, data):
    file["items"] |= {
        "file": str(data / "bansal2021/task-lsat.json"),
        "fields": {"Passage": "question", "Question": "prompt"},
        "options": [f"choices.{letter}.text" for letter in "ABCD"],
        "label": "answer",
        "output": "jarvisAnswer1",
        "confidence": "jarvisConf1",
    }
    file["design"]["items"] = 20
    use_column(file, LSAT_REASONS)
    return json.loads((data / "bansal2021/task-lsat.json").read_text("utf-8"))


def use_column(file, column, **keys):
    """Point every block that reads a column at this one."""
    for condition in file["conditions"].values():
        for entry in condition["show"]:
            if isinstance(entry, dict):
                entry |= {"column": column, **keys}


def use_beer(file, data):
    path = data / "bansal2021/task-sentiment-beer.json"
    file["labels"] = SENTIMENTS
    file["items"] |= {"file": str(path), "text": "X", "label": "Y", "output": "pred"}
    return json.loads(path.read_text("utf-8"))


def test_hase_and_bansal_learn_then_test(data, template, run_study, exported):
    file, folder = template("learn-then-test"), data / "hase2020"
    file["labels"] = {"neg": "Negative", "pos": "Positive"}
    file["items"] = {
        "file": str(folder / "master-forward.xlsx"),
        "learning_file": str(folder / "learning-LIME.xlsx"),
        "text": "context",
        "label": "label",
        "output": "model",
    }
    sheets = {"Weights": "LIME", "Rule": "Anchor", "Example": "prototype"}
    for name, method in sheets.items():
        entry = {"file": str(folder / f"learning-{method}.xlsx"), "column": "explanation"}
        file["conditions"][name]["show"] = [entry]
    file["design"]["conditions"] = list(sheets)  # They had no group without explanations.

    seen = run_study(file)

    for name, method in sheets.items():
        rated = list(map(words, asking(seen[name], "rating")))
        tests = " ".join(map(words, asking(seen[name])))
        assert len(rated) == 16
        for row in read_sheet(folder / f"learning-{method}.xlsx"):
            (page,) = (page for page in rated if squeezed(row["context"]) in page)
            assert squeezed(row["explanation"]) in page
            assert squeezed(row["explanation"]) not in tests
    cells = Counter((row["condition"], row["phase"]) for row in exported("responses.csv"))
    assert cells == dict.fromkeys(product(sheets, ["before", "after"]), 32)
    assert len(exported("learning.csv")) == 3 * 16
    assert {row["condition"] for row in exported("changes.csv")} == set(sheets)


def test_hase_and_bansal_counterfactuals_before_and_after(
    data, template, write_rows, run_study, exported
):
    pairs = read_sheet(data / "hase2020/master-counterfactual.xlsx")
    lime = read_sheet(data / "hase2020/counterfactual-post-LIME.xlsx")
    explanations = {row["id"]: row["explanation"] for row in lime}
    rows = []
    for pair in pairs:
        original = {"text": pair["context"], "output": pair["model"]}
        edit = {
            "text": pair["perturbation"].replace("**", ""),
            "output": pair["perturbation_model"],
        }
        rows.append(original | {"pair": pair["id"], "rule": explanations[pair["id"]]})
        rows.append(edit | {"pair": pair["id"], "rule": ""})
    file = template("counterfactual")
    file["labels"] = {"neg": "Negative", "pos": "Positive"}
    # No one labelled the edits, so the study has no gold labels to balance by.
    file["items"] = {"file": write_rows(rows), "text": "text", "output": "output"}
    del file["conditions"]["Weights"], file["design"]["sampling"]
    file["design"] |= {"conditions": ["ne", "Rule"], "items": 32}

    pages = asking(run_study(file)["Rule"])

    assert ["Baseline evidence" in page for page in pages] == [False] * 32 + [True] * 32
    assert asking(pages, "rating") == pages[32:]
    assert all('class="added"' in page or 'class="removed"' in page for page in pages)
    # A script always gives one answer, so its score on each kind of edit can be counted.
    (answer,) = {row["answer"] for row in exported("responses.csv") if row["condition"] == "Rule"}
    (scores,) = (row for row in exported("scores.csv") if row["condition"] == "Rule")
    for column, is_changed in {"changed": True, "unchanged": False}.items():
        outputs = [
            file["labels"][pair["perturbation_model"]]
            for pair in pairs
            if (pair["perturbation_model"] != pair["model"]) == is_changed
        ]
        share = outputs.count(answer) / len(outputs)
        assert float(scores[f"replication_output_{column}"]) == pytest.approx(share)


def test_bansal_highlights_by_class_with_feedback_and_a_bonus(
    data, template, run_study, exported, tmp_path
):
    file = template("highlights")
    use_beer(file, data)
    use_column(file, "system")
    file["items"]["confidence"] = "conf"
    file["design"]["items"] = 20
    file["design"]["conditions"] = ["OneClass", "BothClasses"]

    seen = run_study(file)

    def classes(page):
        return set(re.findall(r'data-class="(\d)"', page.partition('class="key"')[0]))

    assert max(len(classes(page)) for page in asking(seen["OneClass"])) == 1
    assert max(len(classes(page)) for page in asking(seen["BothClasses"])) == 2
    assert sum("The correct answer is:" in page for page in seen["OneClass"]) == 20
    assert not any("The correct answer is:" in page for page in asking(seen["OneClass"]))
    right = Counter(r["annotator"] for r in exported("responses.csv") if r["answer"] == r["gold"])
    run("study", "payments", "tiny", "--out", tmp_path / "payments.csv", "--json")
    earned = {r["annotator"]: float(r["bonus_earned"]) for r in read_csv(tmp_path / "payments.csv")}
    assert earned == pytest.approx({person: 0.05 * count for person, count in right.items()})


def test_bansal_multiple_choice_with_reasons(data, template, write_rows, run_study, exported):
    """The data has reasons beyond the model's top two options, which would be shown if kept."""
    file = template("multiple-choice")
    items = use_lsat(file, data)
    for item in items:
        for key in set("ABCD") - {item["jarvisAnswer1"], item["jarvisAnswer2"]}:
            item["choices"][key]["explanation"] = ""
    file["items"]["file"] = write_rows(items)

    seen = run_study(file)

    for item in items:
        reasons = {key: squeezed(choice["explanation"]) for key, choice in item["choices"].items()}
        expected = {
            "ne": set(),
            "Confidence": set(),
            "OneReason": {item["jarvisAnswer1"]},
            "TwoReasons": {item["jarvisAnswer1"], item["jarvisAnswer2"]},
        }
        for condition, keys in expected.items():
            (page,) = map(words, with_text(seen[condition], item["question"]))
            assert {key for key, reason in reasons.items() if reason and reason in page} == keys
            assert ("confidence:" in page) == (condition != "ne")
    assert len(exported("responses.csv")) == 4 * 20


def test_lai_and_tan_levels_of_assistance(data, template, run_study, exported):
    file = template("assistance")
    items = use_beer(file, data)
    use_column(file, "expert", block="classes")
    accuracy = sum(item["Y"] == item["pred"] for item in items) / len(items)
    statement = f"The model is right on {accuracy:.0%} of these reviews."
    file["conditions"]["OutputAndAccuracy"]["instructions"] = statement

    seen = run_study(file)

    def showing(text, pages_of=asking):
        return {name for name, pages in seen.items() if text in "".join(pages_of(pages))}

    assert showing(statement, list) == {"OutputAndAccuracy"}
    assert showing("The model decided:") == {"Output", "OutputAndHighlights", "OutputAndAccuracy"}
    assert showing("data-class=") == {"Highlights", "OutputAndHighlights"}
    assert [row["answers"] for row in exported("scores.csv")] == ["12"] * 5


def test_joshi_rationales_from_three_models(data, template, write_rows, run_study, exported):
    """The data has no model outputs, so they are made up: each model errs on a different third."""
    models = {"Terse": "t5large", "Brief": "t53b", "Detailed": "gpt3"}
    rows = read_rationales(data)[:12]
    for (number, row), (turn, name) in product(enumerate(rows), enumerate(models)):
        is_wrong = number % 3 == turn
        row[f"{name.lower()}_output"] = opposite(row["label"]) if is_wrong else row["label"]
        row[f"{name.lower()}_rationale"] = row[models[name]]
    file = template("advice")
    file["items"]["file"] = write_rows(rows)

    def follow_the_advice(page):
        if 'name="answer"' not in page:
            return {}
        return {"answer": int("The model decided: No" in transcript(page))}

    seen = run_study(file, fill=follow_the_advice)

    for (name, model), row in product(models.items(), rows):
        alone, advised = map(words, with_text(seen[name], row["question"]))
        assert squeezed(row[model]) in advised
        assert squeezed(row[model]) not in alone
        assert "The model decided" not in alone
    for row in exported("responses.csv"):
        output = rows[int(row["item"]) - 1][f"{row['condition'].lower()}_output"]
        assert row["model_output"].lower() == output
    reliance = exported("reliance.csv")
    assert {row["condition"] for row in reliance} == set(models)
    assert {(float(row["agreement"]), float(row["switch"])) for row in reliance} == {(1, 1)}


def test_he_kuiper_and_gadiraju_tutorial_by_explanation(data, template, run_study, exported):
    """Bansal et al.'s questions and reasons stand in for the authors' own."""
    file = template("factorial")
    use_lsat(file, data)
    file["design"]["items"] = 16

    seen = run_study(file)

    for name, pages in seen.items():
        factors = file["conditions"][name]["factors"]
        (halfway,) = asking(pages, "estimate_halfway")
        assert len(asking(pages[: pages.index(halfway)])) == 16
        assert ("When to use the model" in halfway) == (factors["tutorial"] == "yes")
        explained = ["Reasons" in words(page) for page in asking(pages)]
        assert explained == [False, factors["explanation"] == "yes"] * 16
    cells = Counter((row["tutorial"], row["explanation"]) for row in exported("responses.csv"))
    assert cells == dict.fromkeys(product(["no", "yes"], repeat=2), 32)
    for row in exported("annotators.csv"):
        first, second, reversed_ = (int(row[f"trust_end_{number}"]) for number in (1, 2, 3))
        assert float(row["trust_end"]) == pytest.approx((first + second + 6 - reversed_) / 3)
    assert len(exported("reliance.csv")) == 4


def test_chaleshtori_timed_advice_with_confidence_and_abstaining(
    data, template, write_rows, run_study, exported
):
    """QNLI has no model outputs, so they are made up, as are the confidences and highlights."""
    labels = ["entailment", "not_entailment"]
    rows = read_table(data / "qnli/glue_dev.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)[:9]
    for number, row in enumerate(rows):
        text = f"{row['question']} {row['sentence']}"
        flags = [int(len(word) > 7) for word in text.split()]
        row |= {"output": labels[number % 2], "confidence": 0.75, "highlights": flags}
    file = template("timed-advice")
    file["labels"] = dict(zip(labels, ["It answers it", "It does not"], strict=True))
    file["items"] |= {
        "file": write_rows(rows),
        "fields": {"Question": "question", "Sentence": "sentence"},
    }
    file["design"]["items"] = 9
    unknown = squeezed(rows[0]["question"])

    seen = run_study(file, fill=lambda page: {"answer": 2} if unknown in words(page) else {})

    pages = seen["Highlights"]
    assert asking(pages, "confidence") == asking(pages)
    assert all("I do not know" in page and "this page: 90" in words(page) for page in asking(pages))
    assert ["75%" in words(page) for page in asking(pages)] == [True] * 18
    assert ['class="chosen"' in page for page in asking(pages)] == [False, True] * 9
    for row in rows:
        # The right answer comes once, after the second answer.
        about = [page for page in pages if squeezed(row["question"]) in words(page)]
        assert ["The correct answer is:" in page for page in about] == [False, False, True]
    responses = exported("responses.csv")
    assert {row["late"] for row in responses} == {"false"}
    assert {row["item"] for row in responses if row["answer"] == "I do not know"} == {"1"}
    assert all(row["confidence"] for row in responses)
    assert [float(row["coverage"]) for row in exported("scores.csv")] == pytest.approx([8 / 9] * 2)


def test_lajewska_and_balog_graded_trust_in_two_answers(
    data, template, write_rows, run_study, exported
):
    rows = [
        {
            "question": row["query"],
            # The citation marks belong with the explanations, so they are taken out.
            "answer_a": re.sub(r" \[[\d, ]+\]", "", row["response_1"]),
            "answer_b": re.sub(r" \[[\d, ]+\]", "", row["response_2"]),
            "about_a": row["response_1_explanations"] or row["response_1_sources"],
            "about_b": row["response_2_explanations"] or row["response_2_sources"],
            "label": "A" if row["response_1_type"].startswith("ginger") else "B",
        }
        for row in read_table(data / "lajewska2026/input_responses_w_explanations.csv")
    ]
    file = template("trust")
    file["items"]["file"] = write_rows(rows)
    file["design"]["items"] = 30

    # Undecided at first, and then a little for A.
    seen = run_study(file, 2, lambda page: {"answer": 1 if "About answer A" in page else 2})

    for row in rows:
        alone, explained = map(words, with_text(seen["Explained"], row["answer_a"]))
        for column in ("about_a", "about_b"):
            assert squeezed(row[column]) in explained
            assert squeezed(row[column]) not in alone
    assert {page.count('name="answer"') for page in asking(seen["Explained"])} == {5}
    responses = exported("responses.csv")
    assert {(r["phase"], r["choice"], r["answer"], r["model_output"]) for r in responses} == {
        ("before", "Both the same", "Same", ""),
        ("after", "A, a little more", "A", ""),
    }
    (change,) = exported("changes.csv")
    share = sum(row["label"] == "A" for row in rows) / 30
    assert (float(change["before"]), float(change["after"])) == pytest.approx((0, share))


def test_chen_follow_up_questions(data, template, write_rows, run_study, exported):
    """The outputs are made up, and the next question in the data stands in for each follow-up.

    Only one follow-up changes the output, which a balanced design would refuse.
    """
    questions = read_rationales(data)[:16]
    rows = [
        row | {"pair": number // 2, "output": "no" if number == 1 else "yes"}
        for number, row in enumerate(questions)
    ]
    file = template("follow-up")
    file["items"]["file"] = write_rows(rows)
    use_column(file, "gpt3")
    unknown = squeezed(rows[3]["question"])

    seen = run_study(file, fill=lambda page: {"answer": 2 if unknown in words(page) else 0})

    for first, follow_up in zip(rows[::2], rows[1::2], strict=True):
        (page,) = with_text(seen["Explained"], follow_up["question"])
        assert squeezed(first["question"]) in words(page)
        assert squeezed(first["gpt3"]) in words(page)
        assert squeezed(follow_up["gpt3"]) not in words(page)
        assert not re.search(r'class="(added|removed)"|changed text', page)
    columns = ["coverage", "replication"]
    columns += ["replication_output_changed", "replication_output_unchanged"]
    for row in exported("scores.csv"):
        assert [float(row[name]) for name in columns] == pytest.approx([7 / 8, 6 / 7, 0, 1])


def test_schuff_rating_one_word_of_a_heat_map(data, template, write_rows, run_study, exported):
    """SST-2 has no saliency scores, so they are made up from the words' lengths."""
    rows = read_table(data / "sst2/glue_dev.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)[:10]
    texts = [row["sentence"].split() for row in rows]
    for name, shortest in {"sparse": 7, "dense": 1}.items():
        lines = [
            {"words": text, "scores": [len(word) * (len(word) >= shortest) for word in text]}
            for text in texts
        ]
        write_rows(lines, f"{name}.jsonl")
    file = template("word-rating")
    file["items"]["file"] = write_rows({"text": " ".join(text), "word": 2} for text in texts)

    seen = run_study(file, 4)

    for pages in seen.values():
        assert asking(pages) == []
        for text in texts:
            (page,) = (p for p in asking(pages, "importance") if " ".join(text) in words(p))
            assert f"How important was “{text[1]}”" in words(page)
            assert page.count('name="importance"') == 7
            (boxed,) = re.findall(r'<strong class="pointed".*?>(.*?)</strong>', page)
            assert html.unescape(re.sub(r"<[^>]*>", "", boxed)) == text[1]
    assert "".join(seen["Dense"]).count('class="for-') > "".join(seen["Sparse"]).count(
        'class="for-'
    )
    assert {(row["answer"], row["gold"]) for row in exported("responses.csv")} == {("", "")}
    means = {row["condition"]: float(row["mean"]) for row in exported("ratings.csv")}
    (comparison,) = exported("comparisons.csv")
    assert comparison["metric"] == "importance"
    difference = means[comparison["b"]] - means[comparison["a"]]
    assert float(comparison["difference"]) == pytest.approx(difference)


def test_sen_annotation_gives_the_majoritys_label_and_words(
    data, template, write_rows, run_study, exported
):
    """Three scripts repeat the labels and marks of the three people who had each review."""
    given = defaultdict(list)
    for row in read_table(data / "yelp_hat/part1.csv")[:36]:
        spans = re.findall(r"<span( class=\"active\")?>[^<]+</span>", row["Answer.html_output"])
        marked = [number for number, active in enumerate(spans) if active]
        given[squeezed(row["Input.text"])].append((int(row["Answer.Q1Answer"] == "yes"), marked))
    file = template("annotation")
    file["items"]["file"] = write_rows({"text": text} for text in given)
    waiting = {text: iter(answers) for text, answers in given.items()}

    def repeat_a_person(page):
        if 'name="answer"' not in page:
            return {}
        (text,) = (text for text in given if text in words(page))
        label, marked = next(waiting[text])
        return {"answer": label, "rationale": marked}

    run_study(file, 3, repeat_a_person)

    annotations = {squeezed(row["text"]): row for row in exported("annotations.csv")}
    assert set(annotations) == set(given)
    for text, answers in given.items():
        majority = round(sum(label for label, _ in answers) / 3)
        assert annotations[text]["label"].lower() == ["negative", "positive"][majority]
        if all(label == majority for label, _ in answers):
            votes = Counter(number for _, marked in answers for number in marked)
            flags = [str(int(votes[number] >= 2)) for number in range(len(text.split()))]
            assert annotations[text]["rationale"].split() == flags
