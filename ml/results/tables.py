"""The result tables that the page, LaTeX, Markdown and the terminal all show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..conditions import PREFERENCE, RATINGS, condition_title
from ..stats.analysis import Analysis, Exclusion
from ..stats.cells import EDIT_METRICS, METRICS, metric_of
from ..stats.comparisons import Comparison
from ..stats.faithfulness import Faithfulness
from ..stats.intervals import Estimate
from ..stats.scores import Score
from .differences import change_table, comparison_table
from .ratings import rating_tables
from .reliance import reliance_tables
from .summaries import summary_tables
from .values import (
    MEAN_PHRASES,
    NO_VALUE,
    ResultTable,
    Value,
    counted,
    estimated,
    number,
    p_value,
    rate,
)

_ASKED = {"simulatability": "what the model decided", "accuracy": "which answer is correct"}
_DEFINITIONS = {
    METRICS: "Replication is the share of answers that equal the model's output, and accuracy the "
    "share that equal the gold label. Each is",
    ("accuracy",): "Accuracy is the share of answers that equal the gold label. It is",
}
_EDIT_TITLES = dict(zip(EDIT_METRICS, ("Output changed", "Output unchanged"), strict=True))


def tables_of(analysis: Analysis, faithfulness: Sequence[Faithfulness] = ()) -> list[ResultTable]:
    tables: list[ResultTable] = []
    for question in dict.fromkeys(score.question for score in analysis.scores):
        scores = [score for score in analysis.scores if score.question == question]
        tables.append(_scores(question, scores, analysis))
        if any(score.coverage is not None for score in scores):
            tables.append(_coverage(question, scores, MEAN_PHRASES[analysis.weight]))
        if analysis.preferences:
            tables.append(_preferences(question, analysis))
        if any(score.answers or score.abstentions for score in scores):
            tables += _findings(question, scores, analysis)
    tables += summary_tables(analysis.summaries)
    if faithfulness:
        tables.append(_faithfulness(analysis.scores, faithfulness))
    if analysis.excluded:
        tables.append(_excluded(analysis.excluded))
    return [replace(table, is_simulated=analysis.simulated) for table in tables]


def _findings(question: str, scores: Sequence[Score], analysis: Analysis) -> Iterator[ResultTable]:
    """Yield the tables of a questionnaire that has answers."""
    answered = {score.condition for score in scores if score.answers or score.abstentions}

    def tested(rows: Sequence[Comparison]) -> list[Comparison]:
        return [row for row in rows if row.question == question and {row.a, row.b} <= answered]

    yield from _changes(question, scores, analysis)
    yield from _comparisons(question, tested(analysis.comparisons), analysis.metrics)
    yield from reliance_tables(question, analysis, tested(analysis.comparisons))
    if any(score.rate(metric).mean is not None for score in scores for metric in EDIT_METRICS):
        yield from _by_edit(question, scores, analysis, tested(analysis.edit_comparisons))
    if any(score.answers_model_wrong is not None for score in scores):
        yield _split(question, scores)
    if question not in (PREFERENCE, RATINGS):
        yield _agreement(question, scores)
    yield from rating_tables(question, analysis)


def _name(score: Score) -> Value:
    return Value(condition_title(score.condition) + "\N{NO-BREAK SPACE}†" * bool(score.note))


def _scores(question: str, scores: Sequence[Score], analysis: Analysis) -> ResultTable:
    metrics, notes = analysis.metrics, []
    rows = [
        [_name(s), *(rate(s.rate(m)) for m in metrics), *map(counted, (s.annotators, s.answers))]
        for s in scores
    ]
    if metrics:
        asked = f"People were asked {_ASKED[question]}. " if question in _ASKED else ""
        notes.append(
            f"{asked}{_DEFINITIONS[tuple(metrics)]} {MEAN_PHRASES[analysis.weight]}. Its 95% "
            "interval allows for the sampling of both people and items, and needs two of each."
        )
        notes += ["These are the answers from after the explanations."] * bool(analysis.changes)
        if any(s.coverage is not None for s in scores):
            notes.append("Rates are among the items that people answered, and did not abstain on.")
    if late := sum(s.late_answers for s in scores):
        notes.append(f"In all, {late:,} answer(s) came after the time limit, and were kept.")
    notes += [f"† {condition_title(s.condition)}: {s.note}" for s in scores if s.note]
    header = ["Condition", *map(str.capitalize, metrics), "People", "Answers"]
    title, align = "Scores" if metrics else "Answers", "l" * (1 + len(metrics)) + "rr"
    return ResultTable("scores", question, title, header, align, rows, notes)


def _preferences(question: str, analysis: Analysis) -> ResultTable:
    rows = []
    for row in analysis.preferences:
        a, b = condition_title(row.a), condition_title(row.b)
        winner = {"a is preferred": a, "b is preferred": b}.get(row.verdict)
        verdict = Value(f"{winner} is preferred", is_figure=True) if winner else Value(row.verdict)
        figures = [rate(row.rate), counted(row.answers), p_value(row.p_holm)]
        rows.append([Value(f"{a} over {b}"), *figures, verdict])
    notes = [
        "A win rate is the share of choices for the first of the pair, with a tie as half. "
        f"It is {MEAN_PHRASES[analysis.weight]}. Its 95% interval allows for the sampling of both "
        "people and items, and is not corrected. The verdict tests it against 50%, with Holm's "
        "correction over the pairs."
    ]
    if decided := sum(row.a_wins + row.b_wins for row in analysis.preferences):
        left = sum(row.left_wins for row in analysis.preferences)
        notes.append(
            f"The side called A won {left / decided:.0%} of the {decided:,} decided choices."
        )
    header = ["Pair", "Win rate", "Choices", "Holm p", "Verdict"]
    return ResultTable("preferences", question, "Win rates", header, "llrrl", rows, notes)


def _coverage(question: str, scores: Sequence[Score], mean: str) -> ResultTable:
    rows = [[_name(s), rate(s.rate("coverage")), counted(s.abstentions)] for s in scores]
    note = (
        f"Coverage is the share of items that people answered. It is {mean}. "
        "People chose where to abstain, so a higher score with lower coverage may only mean that "
        "they skipped the harder items."
    )
    if before := sum(s.abstentions_before or 0 for s in scores):
        note += f" These are the later answers. Before those, there were {before:,} abstentions."
    header = ["Condition", "Coverage", "Abstentions"]
    return ResultTable("coverage", question, "Coverage", header, "llr", rows, [note])


def _changes(question: str, scores: Sequence[Score], analysis: Analysis) -> Iterator[ResultTable]:
    metric = metric_of(question)
    notes = [
        "Answering a second time may help by itself, so what explanations add is the difference "
        "from the change with none."
    ]
    if any(score.coverage is not None for score in scores):
        notes.append(
            "An item counts only if the person answered it both times, without abstaining."
        )
    if rows := [c for c in analysis.changes if (c.question, c.metric) == (question, metric)]:
        yield change_table("changes", f"Change in {metric}", rows, notes)


def _comparisons(
    question: str, comparisons: Sequence[Comparison], metrics: Sequence[str]
) -> Iterator[ResultTable]:
    shown = [*metrics, *["coverage"] * (question != RATINGS)]
    for metric in sorted(shown, key=lambda each: each != metric_of(question)):
        if rows := [row for row in comparisons if row.metric == metric]:
            yield comparison_table(
                "differences" if metric == metric_of(question) else "other-differences",
                f"Differences in {'the change in ' * (rows[0].effect == 'change')}{metric}",
                rows,
            )


def _by_edit(
    question: str, scores: Sequence[Score], analysis: Analysis, differences: Sequence[Comparison]
) -> Iterator[ResultTable]:
    rows = [[_name(s), *(rate(s.rate(metric)) for metric in EDIT_METRICS)] for s in scores]
    note = (
        "Repeating the original's output is always right where an edit left it unchanged, and "
        "never where the edit changed it."
    )
    title = "Replication, by whether the edit changed the output"
    header = ["Condition", *_EDIT_TITLES.values()]
    yield ResultTable("edits", question, title, header, "lll", rows, [note])
    changes = [c for c in analysis.changes if c.question == question and c.metric in EDIT_METRICS]
    if changes:
        yield change_table("edit-changes", "Change, by kind of edit", changes, (), _EDIT_TITLES)
    if differences:
        title = f"Differences{' in the change' * bool(changes)}, by kind of edit"
        yield comparison_table("edit-differences", title, differences, _EDIT_TITLES)


def _split(question: str, scores: Sequence[Score]) -> ResultTable:
    names = ("replication_model_right", "replication_model_wrong", "accuracy_model_wrong")
    return ResultTable(
        "split",
        question,
        "By whether the model was right",
        [
            "Condition",
            "Followed a right model",
            "Followed a wrong model",
            "Corrected it",
            "Answers",
        ],
        "llllr",
        [
            [_name(s), *(rate(s.rate(n)) for n in names), counted(s.answers_model_wrong)]
            for s in scores
        ],
        [
            "To follow the model is to give its output, which is replication. To correct it is to "
            "give the gold label where it is wrong, which is accuracy. The answers counted are "
            "those where it is wrong."
        ],
    )


def _agreement(question: str, scores: Sequence[Score]) -> ResultTable:
    return ResultTable(
        "agreement",
        question,
        "Agreement and time",
        ["Condition", "Fleiss's κ", "Krippendorff's α", "Seconds an item"],
        "lrrr",
        [
            [
                _name(s),
                *(Value(number(v, "z.3f")) for v in (s.fleiss_kappa, s.krippendorff_alpha)),
                Value(number(s.median_seconds, ".1f")),
            ]
            for s in scores
        ],
        ["Agreement is 1 if people always answer alike, and 0 at chance. Time is a median."],
    )


def _faithfulness(scores: Sequence[Score], faithfulness: Sequence[Faithfulness]) -> ResultTable:
    people = {s.condition: s.rate("replication") for s in scores if s.question == "simulatability"}
    by_condition = defaultdict(list)
    for row in faithfulness:
        by_condition[row.condition].append(row)
    rows = [
        [
            Value(condition_title(condition)),
            rate(people.get(condition, Estimate())),
            *(estimated(row.score, row.score_low, row.score_high, "z.3f") for row in its),
        ]
        for condition, its in by_condition.items()
    ]
    chance = [estimated(row.random, None, None, "z.3f") for row in faithfulness[-2:]]
    return ResultTable(
        "faithfulness",
        "",
        "People's scores beside faithfulness",
        ["Condition", "Replication", "Comprehensiveness", "Sufficiency"],
        "llll",
        [*rows, [Value("Chance"), Value(NO_VALUE), *chance]],
        [
            "Replication is people's, in the simulatability questionnaire. The other two are how "
            "far the probability of the model's decision falls, as a mean over items with its 95% "
            "interval. Comprehensiveness deletes the top words, so higher is better. Sufficiency "
            "keeps only them, so lower is better. Chance takes words at random."
        ],
    )


def _excluded(excluded: Iterable[Exclusion]) -> ResultTable:
    rows = [
        [
            Value(each.annotator),
            Value(f"{each.question}, {condition_title(each.condition)}"),
            counted(each.answers),
            Value(each.reason or "not given"),
        ]
        for each in excluded
    ]
    header = ["Annotator", "Questionnaire", "Answers", "Reason"]
    return ResultTable("excluded", "", "Left out of the scores", header, "llrp", rows)
