"""A preregistration in Markdown, written from a built study."""

from collections.abc import Iterator

import numpy as np

from ..stats.intervals import ALPHA
from .departures import amendment_sentences
from .forecast import Forecast
from .notices import leak_notice
from .paragraph import design_sentences
from .plain import markdown, markdown_text
from .plan_sentences import main_outcome, plan_sentences
from .record import Record, Setup
from .statistics_paragraph import measures
from .values import NO_VALUE, SIMULATED, ResultTable, Value, counted
from .wording import join_words, people_count

FROZEN_FILE = "frozen.json"


def preregistration(record: Record, forecast: Forecast, frozen_hash: str) -> str:
    setup, plan = record.setup, record.setup.file.analysis
    hypotheses = [f"{n}. {markdown_text(text)}" for n, text in enumerate(plan.hypotheses, 1)]
    sections = {
        "Data so far": _paragraph(_data_so_far(record)),
        "Hypotheses": "\n".join(hypotheses) or "None is stated.",
        "Design": "This is the description that the methods paragraph will give.\n\n"
        + _paragraph(design_sentences(setup)),
        "Measures": _paragraph(_measures(record)),
        "Analysis": _paragraph(analysis_sentences(setup)),
        "Sample size": _paragraph(_sample_size(setup, forecast)),
        "Exclusions": _paragraph(_exclusions(setup)),
        "The frozen study": (
            f"`{FROZEN_FILE}` has every setting of the study, and hashes of its items, its model's "
            f"outputs and its pages. Its SHA-256 hash is:\n\n    {frozen_hash}\n\n"
            "Opening the study freezes it. The methods paragraph and the bundle then give this "
            "hash, and any later departure from the plan is reported."
        ),
    }
    parts = [f"# Preregistration: {markdown_text(setup.title)}"]
    for heading, text in sections.items():
        parts += [f"## {heading}", text]
        if heading == "Sample size":
            parts += [markdown([table]).strip() for table in boundary_table(setup)]
    return "\n\n".join(parts) + "\n"


def analysis_sentences(setup: Setup) -> Iterator[str]:
    """Yield how the study is to be analysed, as that was frozen."""
    plan = setup.file.analysis
    if not setup.file.has_outcome:
        yield "No answer is scored or rated, so the results are descriptive."
        return
    if setup.protocol.own_question:
        yield f"Each win rate is tested against 50%, two-sided at {ALPHA}."
    elif len(setup.conditions) > 1:
        yield (
            f"Conditions are compared by two-sided t tests at {ALPHA}, with annotators and items "
            "as crossed random samples and Satterthwaite's degrees of freedom."
        )
        if any(extra.is_rating and extra.is_about_person for extra in setup.file.design.extras):
            yield "A rating that each person gives once is compared by Welch's t test instead."
    if len(setup.conditions) > 1 and not (plan.primary or plan.looks):
        yield (
            "No primary comparison is named, so Holm's correction covers all pairs of conditions, "
            "within each questionnaire and metric."
        )
    yield from plan_sentences(setup, plan)


def boundary_table(setup: Setup) -> Iterator[ResultTable]:
    plan = setup.file.analysis
    if not (schedule := plan.planned_schedule(setup.planned)):
        return
    family, sizes = plan.family_size(setup.file, setup.protocol), plan.look_sizes(setup.planned)
    levels, futility = schedule.levels(ALPHA / family), [*schedule.futility_levels(), 1.0]
    rows = [
        [
            Value(f"Look {number}" if size < setup.planned else "The end"),
            counted(size),
            Value(np.format_float_positional(level, 3, fractional=False) if level > 1e-9 else "0"),
            Value(f"{futile:.3f}" if futile < 1 else NO_VALUE),
        ]
        for number, (size, level, futile) in enumerate(
            zip([*sizes, setup.planned], levels, futility, strict=True), 1
        )
    ]
    note = "The p-values are two-sided and not corrected." + (
        f" Those for a clear effect are for the smallest of the {family} primary p-values. Holm's "
        "later steps are less strict."
    ) * (family > 1)
    header = [
        "Analysis",
        "Annotators per group",
        "Clear effect if p is under",
        "Futile if p is over",
    ]
    yield ResultTable("boundaries", "", "Stopping boundaries", header, "lrrr", rows, [note])


def _paragraph(sentences: Iterator[str]) -> str:
    return markdown_text(" ".join(sentences))


def _data_so_far(record: Record) -> Iterator[str]:
    if record.setup.file.simulated:
        yield f"{SIMULATED}: this study is for scripts."
    if not record.people:
        yield "No one had joined the study when this was written."
        return
    finished = sum(person.status == "finished" for person in record.people)
    yield (
        f"When this was written, {people_count(len(record.people))} had joined the study and "
        f"{finished:,} had finished. The plan below was frozen before anyone could join, but this "
        "document is not from before the data."
    )
    yield from amendment_sentences(record)


def _measures(record: Record) -> Iterator[str]:
    setup = record.setup
    primaries = setup.file.analysis.primaries(setup.protocol)
    if setup.file.has_outcome and not any(primary.outcome for primary in primaries):
        yield f"The main outcome is {main_outcome(setup)}."
    yield from measures(Record(setup.as_frozen))
    yield from leak_notice(setup)


def _sample_size(setup: Setup, forecast: Forecast) -> Iterator[str]:
    spread = forecast.spread
    yield (
        f"Recruiting stops when {people_count(setup.planned)} in each group "
        f"{'has' if setup.planned == 1 else 'have'} finished and "
        f"{'is' if setup.planned == 1 else 'are'} not "
        f"excluded{', or earlier at a look' * bool(setup.file.analysis.looks)}. The seat of an "
        "annotator who drops out or is excluded goes to another person."
    )
    yield from forecast.sentences()
    if forecast.design.comparisons:
        yield (
            f"The power assumes standard deviations of {spread.annotator:.3g} between annotators, "
            f"{spread.annotator_by_condition:.3g} between their gains, "
            f"{spread.item_by_condition:.3g} between items' gains, and {spread.residual:.3g} for "
            "the residual."
        )


def _exclusions(setup: Setup) -> Iterator[str]:
    checks = setup.file.checks
    phrases = checks.flag_phrases | {"incomplete": "not finishing"}
    if checks.comprehension:
        yield f"Those who fail a comprehension check {checks.tries} times do not reach the items."
    if checks.exclude:
        yield f"People are excluded for {join_words([phrases[r] for r in checks.exclude], 'or')}."
    else:
        yield "No rule excludes anyone."
    flags = [flag for flag in checks.possible_flags if flag not in checks.exclude]
    if flags:
        yield (
            f"People are flagged and kept for {join_words([phrases[f] for f in flags], 'or')}, and "
            "the results are given with and without them."
        )
    yield "Any other exclusion, or the undoing of one, is reported as a departure."
