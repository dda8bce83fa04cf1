"""The result tables that the page, LaTeX, Markdown and the terminal all show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..conditions import condition_title
from ..stats.analysis import Analysis, Exclusion
from ..stats.cells import metric_of
from ..stats.changes import Change
from ..stats.comparisons import CANNOT_TELL, Comparison
from ..stats.faithfulness import Faithfulness
from ..stats.intervals import Estimate
from ..stats.scores import Score
from .ratings import rating_tables
from .summaries import summary_tables
from .values import (
    NO_VALUE,
    ResultTable,
    Value,
    counted,
    estimated,
    number,
    p_value,
    percent,
    points,
    rate,
)

_ASKED = {"simulatability": "what the model decided", "accuracy": "which answer is correct"}


def tables_of(analysis: Analysis, faithfulness: Sequence[Faithfulness] = ()) -> list[ResultTable]:
    tables: list[ResultTable] = []
    for question in dict.fromkeys(score.question for score in analysis.scores):
        scores = [score for score in analysis.scores if score.question == question]
        tables.append(_scores(question, scores, is_after=bool(analysis.changes)))
        if any(score.coverage is not None for score in scores):
            tables.append(_coverage(question, scores))
        if answered := {score.condition for score in scores if score.answers or score.abstentions}:
            tables += _changes(
                question, analysis.changes, any(s.coverage is not None for s in scores)
            )
            pairs = [pair for pair in analysis.comparisons if {pair.a, pair.b} <= answered]
            tables += _comparisons(question, pairs)
            if any(score.answers_model_wrong is not None for score in scores):
                tables.append(_split(question, scores))
            tables.append(_agreement(question, scores))
            tables += rating_tables(question, analysis)
    tables += summary_tables(analysis.summaries)
    if faithfulness:
        tables.append(_faithfulness(analysis.scores, faithfulness))
    if analysis.excluded:
        tables.append(_excluded(analysis.excluded))
    return [replace(table, is_simulated=analysis.simulated) for table in tables]


def _name(score: Score) -> Value:
    return Value(condition_title(score.condition) + "\N{NO-BREAK SPACE}†" * bool(score.note))


def _scores(question: str, scores: Sequence[Score], *, is_after: bool) -> ResultTable:
    asked = f"People were asked {_ASKED[question]}. " if question in _ASKED else ""
    rows = [
        [
            _name(s),
            *(rate(s.rate(metric)) for metric in ("replication", "accuracy")),
            *map(counted, (s.annotators, s.answers)),
        ]
        for s in scores
    ]
    notes = [
        f"{asked}Replication is the share of answers that equal the model's output, and accuracy "
        "the share that equal the gold label. Each is the mean of people's own means. Its 95% "
        "interval allows for the sampling of both people and items, and needs two of each.",
        *["These are the answers from after the explanations were studied."] * is_after,
        *["Both are among the items that people answered, and did not abstain on."]
        * any(s.coverage is not None for s in scores),
        *(f"† {condition_title(s.condition)}: {s.note}" for s in scores if s.note),
    ]
    header = ["Condition", "Replication", "Accuracy", "People", "Answers"]
    return ResultTable("scores", question, "Scores", header, "lllrr", rows, notes)


def _coverage(question: str, scores: Sequence[Score]) -> ResultTable:
    rows = [[_name(s), rate(s.rate("coverage")), counted(s.abstentions)] for s in scores]
    note = (
        "Coverage is the share of items that people answered, as the mean of their own means. "
        "People chose where to abstain, so a higher score with lower coverage may only mean that "
        "they skipped the harder items."
    )
    header = ["Condition", "Coverage", "Abstentions"]
    return ResultTable("coverage", question, "Coverage", header, "llr", rows, [note])


def _changes(question: str, changes: Sequence[Change], can_abstain: bool) -> Iterator[ResultTable]:
    metric = metric_of(question)
    rows = [
        [
            Value(condition_title(c.condition)),
            *map(percent, (c.before, c.after)),
            points(c.difference, c.low, c.high),
            p_value(c.p_holm),
            Value(c.verdict, is_figure=c.verdict in ("rose", "fell")),
        ]
        for c in changes
        if (c.question, c.metric) == (question, metric)
    ]
    note = (
        "The mean of people's own changes, in percentage points, with 95% intervals that are not "
        "corrected. Seeing the examples twice may help by itself, so what explanations add is the "
        "difference from the change with none."
    )
    if can_abstain:
        note += " An item counts only if the person answered it both times, without abstaining."
    header = ["Condition", "Before", "After", "Change", "Holm p", "Verdict"]
    if rows:
        yield ResultTable(
            "changes", question, f"Change in {metric}", header, "lrrlrl", rows, [note]
        )


def _comparisons(question: str, comparisons: Sequence[Comparison]) -> Iterator[ResultTable]:
    own = [row for row in comparisons if row.question == question]
    for metric in sorted({row.metric for row in own}, key=lambda m: m != metric_of(question)):
        rows = [row for row in own if row.metric == metric]
        tested = sum(row.p is not None for row in rows)
        notes = [
            "In percentage points, with 95% intervals that are not corrected. The verdict goes by "
            f"p after Holm's correction for the {tested} tested here. No clear difference does "
            "not mean that there is none: the interval shows how large it could be."
        ] * bool(tested)
        if tested < len(rows):
            notes.append("To tell, each condition needs at least two people and two items.")
        if any(row.design in ("within", "mixed") for row in rows):
            notes.append("The test is paired for people who had both conditions.")
        if any("different models" in row.note for row in rows):
            notes.append("† The two conditions explain different models.")
        yield ResultTable(
            "differences" if metric == metric_of(question) else "other-differences",
            question,
            f"Differences in {'the change in ' * (rows[0].effect == 'change')}{metric}",
            ["Comparison", "Difference", "p", "Holm p", "Verdict"],
            "llrrl",
            [_comparison(row) for row in rows],
            notes,
        )


def _comparison(row: Comparison) -> list[Value]:
    a, b = condition_title(row.a), condition_title(row.b)
    name = Value(f"{b} − {a}" + "\N{NO-BREAK SPACE}†" * ("different models" in row.note))
    if row.difference is None or row.low is None or row.high is None:
        return [name, *[Value(NO_VALUE)] * 3, Value(CANNOT_TELL)]
    winner = {"a is higher": a, "b is higher": b}.get(row.verdict)
    return [
        name,
        points(row.difference, row.low, row.high),
        *map(p_value, (row.p, row.p_holm)),
        Value(f"{winner} is higher", is_figure=True) if winner else Value(row.verdict),
    ]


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
