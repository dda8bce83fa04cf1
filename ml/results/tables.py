"""The result tables that the page, LaTeX, Markdown and the terminal all show."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..conditions import PREFERENCE, RATINGS, abbreviations_spelt_out, condition_title
from ..data.responses import Weight
from ..stats.analysis import Analysis, Exclusion
from ..stats.cautions import Caution
from ..stats.cells import EDIT_METRICS, METRICS, metric_of
from ..stats.comparisons import Comparison
from ..stats.faithfulness import Faithfulness
from ..stats.intervals import Estimate
from ..stats.looks import Look
from ..stats.primary import PRIMARY
from ..stats.rationale_agreement import RationaleAgreement
from ..stats.scores import Score
from .differences import change_table, comparison_table, verdict_value
from .groups import effect_tables, subgroup_tables, unflagged_tables
from .ordering import in_order_of_scores
from .planned_tables import equivalence_table, look_table, primary_table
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
    "share that equal the gold label. Each score is",
    ("accuracy",): "Accuracy is the share of answers that equal the gold label. Each score is",
}
_FEW_ITEMS = 5
_EDIT_TITLES = dict(zip(EDIT_METRICS, ("Output changed", "Output unchanged"), strict=True))


def tables_of(
    analysis: Analysis,
    faithfulness: Sequence[Faithfulness] = (),
    looks: Sequence[Look] = (),
    notices: Sequence[Caution] = (),
    agreement: Sequence[RationaleAgreement] = (),
) -> list[ResultTable]:
    """Return every table. `notices` go under the scores: with no question, under all of them."""
    analysis = in_order_of_scores(replace(analysis, cautions=[*analysis.cautions, *notices]))
    tables: list[ResultTable] = []
    for question in dict.fromkeys(score.question for score in analysis.scores):
        scores = [score for score in analysis.scores if score.question == question]
        tables.append(_scores(question, scores, analysis))
        if any(score.coverage is not None for score in scores):
            tables.append(_coverage(question, scores, MEAN_PHRASES[analysis.weight]))
        if analysis.preferences:
            tables.append(_preferences(question, analysis))
        if any(score.answers or score.abstentions for score in scores):
            tables += [*primary_table(question, analysis), *equivalence_table(question, analysis)]
            tables += (_marked(table, analysis) for table in _findings(question, scores, analysis))
            tables += unflagged_tables(question, analysis)
    tables += [*look_table(looks), *summary_tables(analysis.summaries)]
    if faithfulness:
        tables.append(_faithfulness(analysis.scores, faithfulness))
    if agreement:
        tables.append(rationale_agreement_table(agreement))
    if analysis.excluded:
        tables.append(_excluded(analysis.excluded))
    return [replace(table, is_simulated=analysis.simulated) for table in tables]


def _marked(table: ResultTable, analysis: Analysis) -> ResultTable:
    """Mark a table of tests as exploratory, if other comparisons were named as primary."""
    is_exploratory = analysis.primary and {"p", "Verdict"} & {*table.header}
    return replace(table, title=f"{table.title} (exploratory)") if is_exploratory else table


def _findings(question: str, scores: Sequence[Score], analysis: Analysis) -> Iterator[ResultTable]:
    """Yield the tables of a questionnaire that has answers, besides its primary comparisons."""
    answered = {score.condition for score in scores if score.answers or score.abstentions}

    def tested(rows: Sequence[Comparison]) -> list[Comparison]:
        own = (row for row in rows if row.question == question and row.role != PRIMARY)
        return [row for row in own if {row.a, row.b} <= answered]

    yield from _changes(question, scores, analysis)
    yield from effect_tables(question, analysis)
    yield from _comparisons(question, tested(analysis.comparisons), analysis.metrics)
    yield from reliance_tables(question, analysis, tested(analysis.comparisons))
    if any(score.rate(metric).mean is not None for score in scores for metric in EDIT_METRICS):
        yield from _by_edit(question, scores, analysis, tested(analysis.edit_comparisons))
    if any(score.answers_model_wrong is not None for score in scores):
        yield _split(question, scores, analysis.weight)
    if question not in (PREFERENCE, RATINGS):
        yield _agreement(question, scores)
    yield from rating_tables(question, analysis)
    yield from subgroup_tables(question, analysis)


def _name(score: Score) -> Value:
    return Value(condition_title(score.condition) + "\N{NO-BREAK SPACE}†" * bool(score.note))


def _scores(question: str, scores: Sequence[Score], analysis: Analysis) -> ResultTable:
    metrics, notes = analysis.metrics, []
    rows = [
        [_name(s), *(rate(s.rate(m)) for m in metrics), *map(counted, (s.annotators, s.answers))]
        for s in scores
    ]
    if metrics:
        asked = f"Annotators were asked {_ASKED[question]}. " if question in _ASKED else ""
        notes.append(
            f"{asked}{_DEFINITIONS[tuple(metrics)]} {MEAN_PHRASES[analysis.weight]}. Its 95% "
            "confidence interval accounts for the sampling of both annotators and items, and "
            "needs at least two of each."
        )
        notes += ["These are the answers given after the explanations."] * bool(analysis.changes)
        if any(s.coverage is not None for s in scores):
            notes.append("Rates leave out the items on which an annotator abstained.")
    if late := sum(s.late_answers for s in scores):
        notes.append(f"In all, {late:,} answer(s) came after the time limit, and were kept.")
    notes += [f"† {condition_title(s.condition)}: {s.note}" for s in scores if s.note]
    notes += [each.text for each in analysis.cautions if each.question in ("", question)]
    pairs = (name for row in analysis.preferences for name in (row.a, row.b))
    notes += filter(None, [abbreviations_spelt_out([*(s.condition for s in scores), *pairs])])
    header = ["Condition", *map(str.capitalize, metrics), "Annotators", "Answers"]
    title, align = "Scores" if metrics else "Answers", "l" * (1 + len(metrics)) + "rr"
    return ResultTable("scores", question, title, header, align, rows, notes)


def _preferences(question: str, analysis: Analysis) -> ResultTable:
    rows = []
    for row in analysis.preferences:
        a, b = condition_title(row.a), condition_title(row.b)
        figures = [rate(row.rate), counted(row.answers), p_value(row.p_holm)]
        rows.append([Value(f"{a} over {b}"), *figures, verdict_value(row)])
    notes = [
        "A win rate is the share of choices for the first condition of the pair, with a tie "
        f"counted as half. It is {MEAN_PHRASES[analysis.weight]}. Its 95% confidence interval "
        "accounts for the sampling of both annotators and items, and is not corrected. The "
        "verdict tests it against 50%, with Holm's correction over the "
        f"{'primary ' * bool(analysis.primary)}pairs."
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
        f"Coverage is the share of items that annotators answered. It is {mean}. Annotators chose "
        "where to abstain, so a higher score with lower coverage may only mean that they skipped "
        "the harder items."
    )
    if before := sum(s.abstentions_before or 0 for s in scores):
        note += (
            " These figures are for the second answers. Among the first answers, there were "
            f"{before:,} abstentions."
        )
    header = ["Condition", "Coverage", "Abstentions"]
    return ResultTable("coverage", question, "Coverage", header, "llr", rows, [note])


def _changes(question: str, scores: Sequence[Score], analysis: Analysis) -> Iterator[ResultTable]:
    metric = metric_of(question)
    notes = [
        "Answering a second time may help by itself, so the effect of explanations is the "
        "difference from the change with no explanation."
    ]
    if any(score.coverage is not None for score in scores):
        notes.append(
            "An item counts only if the annotator answered it both times, without abstaining."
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


def _split(question: str, scores: Sequence[Score], weight: Weight) -> ResultTable:
    def followed(score: Score) -> Value:
        if score.answers_followed_wrong is None:
            return Value(NO_VALUE)
        return Value(f"{score.answers_followed_wrong:,} of {score.answers_model_wrong:,}")

    names = ("replication_model_right", "replication_model_wrong", "accuracy_model_wrong")
    notes = [
        "An answer follows the model if it equals the model's output (replication). It corrects "
        "the model if it gives the gold label where the model is wrong (accuracy). The count is "
        "the number of answers that followed a wrong model, out of all answers on its mistakes."
    ]
    if weight == "people":
        is_few = any(0 < (s.answers_model_wrong or 0) < _FEW_ITEMS * s.annotators for s in scores)
        notes.append(
            "Each rate is the mean of annotators' means, among those who had such an item. So it "
            "can differ from the count, and the overall score need not lie between the two rates."
            + f" Annotators had fewer than {_FEW_ITEMS} items each on which the model is wrong, "
            "so those means are imprecise: see also the count." * is_few
        )
    header = [
        "Condition",
        "Followed a right model",
        "Followed a wrong model",
        "Corrected it",
        "Count",
    ]
    rows = [[_name(s), *(rate(s.rate(n)) for n in names), followed(s)] for s in scores]
    title = "Scores by model correctness"
    return ResultTable("split", question, title, header, "llllr", rows, notes)


def _agreement(question: str, scores: Sequence[Score]) -> ResultTable:
    return ResultTable(
        "agreement",
        question,
        "Agreement and time",
        ["Condition", "Fleiss's κ", "Krippendorff's α", "Seconds per item"],
        "lrrr",
        [
            [
                _name(s),
                *(Value(number(v, "z.3f")) for v in (s.fleiss_kappa, s.krippendorff_alpha)),
                Value(number(s.median_seconds, ".1f")),
            ]
            for s in scores
        ],
        [
            "Both measures of agreement are 1 if annotators always give the same answer, and 0 at "
            "chance. The time is a median."
        ],
    )


def _faithfulness(scores: Sequence[Score], faithfulness: Sequence[Faithfulness]) -> ResultTable:
    people = {s.condition: s.rate("replication") for s in scores if s.question == "simulatability"}
    by_condition = {score.condition: list[Faithfulness]() for score in scores}
    for row in faithfulness:
        by_condition.setdefault(row.condition, []).append(row)
    rows = [
        [
            Value(condition_title(condition)),
            rate(people.get(condition, Estimate())),
            *(estimated(row.score, row.score_low, row.score_high, "z.3f") for row in its),
        ]
        for condition, its in by_condition.items()
        if its
    ]
    # Spans, and conditions with a model of their own, each have their own chance level.
    sharing: dict[tuple[Value, ...], list[str]] = {}
    for condition, its in by_condition.items():
        if chance := tuple(estimated(row.random, None, None, "z.3f") for row in its):
            sharing.setdefault(chance, []).append(condition_title(condition))
    commonest, *others = sorted(sharing, key=lambda chance: -len(sharing[chance]))
    rows.append([Value("Chance"), Value(NO_VALUE), *commonest])
    rows += [
        [Value(f"Chance for {name}"), Value(NO_VALUE), *chance]
        for chance in others
        for name in sharing[chance]
    ]
    return ResultTable(
        "faithfulness",
        "",
        "Annotators' scores and faithfulness",
        ["Condition", "Replication", "Comprehensiveness", "Sufficiency"],
        "llll",
        rows,
        [
            "Replication is the annotators' score in the simulatability questionnaire. "
            "Comprehensiveness and sufficiency measure how far the probability of the model's "
            "decision falls, as a mean over items with its 95% confidence interval. "
            "Comprehensiveness deletes the top words, so higher is better. Sufficiency keeps only "
            "them, so lower is better. The chance level uses randomly chosen words."
            + " A condition has its own level of chance if it marks spans, which are taken whole, "
            "or explains a model of its own." * bool(others)
        ],
    )


def rationale_agreement_table(agreement: Sequence[RationaleAgreement]) -> ResultTable:
    titles = {"average_precision": "Average precision", "f1": "F1"}
    rows = [
        [
            Value(condition_title(row.condition)),
            Value(titles[row.measure]),
            estimated(row.score, row.score_low, row.score_high, "z.3f"),
            Value(number(row.chance, ".3f")),
            counted(row.items),
        ]
        for row in agreement
    ]
    note = (
        "Each figure compares the marked words with the item's rationale, as a mean over items "
        "with its 95% confidence interval. The chance level uses randomly chosen words. Items "
        "that the model gets wrong are left out, as are rationales of no word or of every word. "
        "Agreeing with people does not make an explanation faithful to the model."
    )
    header = ["Condition", "Measure", "Agreement", "Chance", "Items"]
    return ResultTable("rationales", "", "Agreement with rationales", header, "lllrr", rows, [note])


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
    return ResultTable("excluded", "", "Excluded annotators", header, "llrp", rows)
