"""A paper's methods paragraph, from what really happened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from ..study.fieldwork import RULES
from .record import Record, Setup

_KINDS = {
    "protolm": "a Proto-lm model",
    "mrd": "an MRD rationalizer",
    "huggingface": "an existing classifier",
}
_ASKED = {"simulatability": "what the model had decided", "accuracy": "which label was correct"}
_PLATFORMS = {"link": "by a link", "personal": "by personal links", "prolific": "on Prolific"}
_STATUSES = {
    "finished": "finished",
    "answering": "had not finished yet",
    "incomplete": "stopped early",
    "screened out": "failed a comprehension check",
    "withdrawn": "withdrew",
}


def methods_paragraph(record: Record) -> str:
    setup = record.setup
    parts = [_model(setup), _design(setup), _people(record), _statistics(record)]
    return " ".join(sentence for part in parts for sentence in part)


def _listed(parts: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def _some(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def _model(setup: Setup) -> Iterator[str]:
    model, items = setup.file.model, setup.scored_items
    yield f"We ran the study with secondguess {setup.versions.get('secondguess', '')}".strip() + "."
    if kind := _KINDS.get(str(model.get("kind"))):
        backbone = "a GRU" if model.get("backbone") == "gru" else str(model.get("backbone"))
        if "finetune" in model and backbone != "a GRU":
            backbone += ", fine-tuned" if model["finetune"] else ", frozen"
        yield f"The model was {kind} ({backbone})."
    else:
        yield "The model's predictions were made elsewhere."
    yield (
        f"It was right on {setup.model_accuracy:.1%} of "
        f"{_some(setup.evaluated_rows, 'evaluation example')}."
    )
    how = {"balanced": "to balance right and wrong predictions of each class"}
    yield (
        f"We drew {_some(len(items), 'item')} from those "
        f"{how.get(setup.file.design.sampling, 'at random')} (seed {setup.file.seed}), and the "
        f"model was wrong on {sum(item.gold != item.model_output for item in items)}."
    )


def _design(setup: Setup) -> Iterator[str]:
    file, known = setup.file, setup.file.known_conditions()
    conditions = [known[name] for name in setup.conditions]
    shown = [f"{condition.shows} ({condition.title})" for condition in conditions]
    yield f"With each item, people saw {_listed(shown, 'or')}."
    if any(condition.method in ("pe", "random") for condition in conditions):
        labelled = "with" if file.design.show_labels else "without"
        yield f"Prototypes were shown {labelled} their classes."
    for name, accuracy in setup.own_models.items():
        yield (
            f"{known[name].title} explained a model of its own, right on {accuracy:.1%} of "
            "the examples, and is scored against that model's outputs."
        )
    asked = _listed([_ASKED[question] for question in file.design.questions], "or")
    yield (
        f"Each person was asked {'either ' * (len(file.design.questions) > 1)}{asked}, for every "
        "item, in an order of their own."
    )
    if len(setup.questionnaires) > 1:
        yield "They were assigned to one questionnaire and condition, in randomised blocks."
    extras = {
        "comprehension check": len(file.checks.comprehension),
        "practice item": len(setup.items) - len(setup.scored_items),
        "attention check": file.checks.attention,
    }
    if had := [_some(count, name) for name, count in extras.items() if count]:
        yield f"The study also had {_listed(had)}."


def _people(record: Record) -> Iterator[str]:
    setup, scores = record.setup, record.analysis.scores
    planned = setup.file.design.annotators
    yield (
        f"We planned for {_some(planned, 'person', 'people')} in each questionnaire and condition"
        + f", later raised to {setup.seats_each:,}" * (setup.seats_each != planned)
        + f", and recruited {_PLATFORMS[setup.file.recruiting.platform]}."
    )
    if record.is_running:
        yield "The study had not ended when these figures were taken."
    if not record.people:
        yield "No one had taken part."
        return
    statuses = Counter(person.status for person in record.people)
    ends = [
        f"{statuses[status]:,} {said}" for status, said in _STATUSES.items() if statuses[status]
    ]
    yield f"Of {_some(len(record.people), 'person', 'people')} who consented, {_listed(ends)}."
    if left_out := _left_out(record):
        yield f"We left out the answers of {_listed(left_out)}."
    scored = {response.annotator for response in record.responses if not response.excluded}
    fewest, most = (end(score.annotators for score in scores) for end in (min, max))
    yield (
        f"The scores rest on {_some(sum(s.answers for s in scores), 'answer')} from "
        f"{_some(len(scored), 'person', 'people')}"
        f" ({fewest}{f' to {most}' * (most > fewest)} in each questionnaire and condition)."
    )
    if minutes := [p.minutes for p in record.people if p.minutes is not None and not p.excluded]:
        yield f"Those who finished took a median of {median(minutes):.1f} minutes."


def _left_out(record: Record) -> list[str]:
    by = {
        decision.annotator: decision.by if decision.excluded else ""
        for decision in record.decisions
    }
    reasons, checks = Counter[str](), record.setup.file.checks
    flags = {
        "attention": f"failing {_some(checks.failures_that_flag, 'attention check')}",
        "speeding": f"a median of under {checks.min_seconds:g} seconds an item",
        "one_answer": "one answer throughout",
    }
    for who, reason in {each.annotator: each.reason for each in record.analysis.excluded}.items():
        if not by.get(who):
            reasons["who had not finished"] += 1
        elif by[who] == RULES:
            broken = _listed([flags.get(flag, flag) for flag in reason.split(", ")])
            reasons[f"by a rule fixed before the study opened ({broken})"] += 1
        else:
            reasons[f"by our own decision after it opened (“{reason}”)"] += 1
    return [f"{_some(count, 'person', 'people')} {why}" for why, count in reasons.items()]


def _statistics(record: Record) -> Iterator[str]:
    yield (
        "Replication is the share of answers equal to the model's output, and accuracy the share "
        "equal to the gold label; a condition's score is the mean of its annotators' means. The "
        "95% intervals treat annotators and items as crossed random samples."
    )
    if any(row.p is not None for row in record.analysis.comparisons):
        yield (
            "We compared all pairs of conditions by two-sided t tests on the same variance "
            "components, with Satterthwaite's degrees of freedom, and applied Holm's correction "
            "within each questionnaire and metric."
        )
    elif record.analysis.comparisons:
        yield "There were too few answers to compare conditions."
