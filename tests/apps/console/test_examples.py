"""The files in `examples`, on local copies of the Hub's data sets in the library folder."""

import tomllib
from collections import Counter

import pytest
import tomli_w

from apps.studies.models import Study
from ml.data.answers import Format, read_responses
from ml.models.huggingface.classes import match_classes
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support.commands import run
from tests.support.installation import ROOT

EXAMPLES = ROOT / "examples"
# The training rows, the rows of [items], the seats, and the trials of each seat.
SIZES = {
    "counterfactual-masked": (0, 872, 60, 32),
    "feldhus": (0, 200, 10, 160),
    "imdb": (1200, 200, 42, 50),
    "learn-test": (0, 872, 90, 96),
    "mnli": (8000, 1000, 42, 50),
    "mrd": (6920, 872, 12, 50),
    "pool": (0, 872, 40, 30),
    "qnli": (4000, 5463, 42, 50),
    "sst2": (6920, 872, 42, 50),
    "sst5": (8544, 1101, 42, 50),
    "within": (0, 872, 30, 48),
}


@pytest.fixture(scope="session")
def library(shared, tmp_path_factory):
    from tests.support.hub_copies import write_library

    write_library(shared / "data", folder := tmp_path_factory.mktemp("library"))
    return folder


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_is_planned_from_hub_data(library, path):
    plan = make_plan(load_study(path, library))
    study, (train, items, seats, trials) = plan.study, SIZES[path.stem]
    sources = filter(None, [study.file.train, study.file.items])
    assert {source.file[:4] for source in sources} == {"hub:"}
    assert (len(study.train), len(study.items)) == (train, items)
    assert {item.label for item in study.items} == set(range(len(study.labels)))
    assert [len(seat.trials) for seat in plan.seats] == [trials] * seats


@pytest.mark.parametrize("name", ["sst2", "sst5", "qnli", "mnli", "imdb"])
def test_the_hubs_label_numbers_are_shown_as_the_right_classes(library, name):
    def classes(study):
        return {item.texts: study.labels.names[item.label] for item in study.items}

    from_files = classes(load_study(ROOT / f"benchmarks/studies/{name}.toml"))
    assert classes(load_study(EXAMPLES / f"{name}.toml", library)).items() <= from_files.items()


def test_a_logit_above_zero_means_an_answer_in_qnli(library):
    study = load_study(EXAMPLES / "qnli.toml", library)
    outputs = match_classes(["LABEL_0"], study.labels, study.model.classes)
    assert study.labels.names[outputs.index(1)] == "Answers the question"


def test_the_design_of_feldhus_et_al_can_be_expressed(shared, library):
    """Theirs gave some people more. Most had 160 answers, and two conditions 5 for each item."""
    theirs = read_responses([shared / "data/responses/feldhus2023_imdb.csv"], Format(), [])
    seats = make_plan(load_study(EXAMPLES / "feldhus.toml", library)).seats
    ours = [(who, *trial[:2]) for who, seat in enumerate(seats) for trial in seat.trials]

    def outline(answers):
        sizes = [len(set(column)) for column in zip(*answers, strict=True)]
        each = Counter(Counter(who for who, _, _ in answers).values()).most_common(1)[0][0]
        again = Counter(Counter(answer[:2] for answer in answers).values()).most_common(1)[0][0]
        return *sizes, each, again, min(Counter(answer[1:] for answer in answers).values())

    expected = outline([(r.annotator, r.item, r.condition) for r in theirs])
    assert outline(ours) == expected == (10, 80, 4, 160, 4, 5)


@pytest.mark.journey
@pytest.mark.django_db
def test_the_papers_study_is_built_and_opened(library, backbone, settings, tmp_path, take_part):
    settings.LIBRARY = library
    document = tomllib.loads((EXAMPLES / "sst2.toml").read_text())
    document["model"] |= {"backbone": backbone, "epochs": 2, "settling_steps": 20}
    document["train"]["rows"], document["items"]["rows"] = 100, 20
    document["design"]["items"] = 4
    document["explain"] = {"lime": {"samples": 100}}
    (path := tmp_path / "sst2.toml").write_text(tomli_w.dumps(document))

    (built,) = run("study", "build", path, "--open", "--json")
    study = Study.objects.get(slug=built["slug"])
    cells = Counter(study.seats.values_list("questionnaire__question", "questionnaire__condition"))
    assert cells == {
        (question, condition): 3
        for question in ["simulatability", "accuracy"]
        for condition in ["ne", "random", "pe", "pe_output", "lime", "ig", "gb"]
    }
    assert sum('name="answer"' in page for page in take_part(study)) == 4
