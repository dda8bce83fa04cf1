"""The sentences of the methods paragraph that say how the answers were analysed."""

from collections.abc import Iterator

from ..stats.looks import CLEAR, FUTILE, UNDECIDED, stopping_look
from ..stats.primary import EQUIVALENT
from .annotations import has_annotations, rationale_names
from .plan_sentences import plan_sentences
from .planned_tables import main_tests, named_test
from .record import Record
from .reliance import ABSTENTION_RULE
from .wording import count_of, join_words

_MEANS = {"people": "the mean of its annotators' means", "answers": "pooled over its answers"}
_BOUNDARIES = {CLEAR: "a clear effect", FUTILE: "futility", EQUIVALENT: "equivalence"}


def statistics(record: Record) -> Iterator[str]:
    analysis = record.analysis
    yield from measures(record)
    if analysis.changes:
        yield (
            "The effect is each person's change in score from before the explanations to after, on "
            "the same items, and conditions are compared by that change."
        )
        if record.setup.file.design.abstain:
            yield "An item on which a person abstained either time is left out of their change."
    if analysis.rating_changes:
        yield "For a rating that was given both times, conditions are compared by the later one."
    if analysis.reliance:
        yield (
            "We report agreement with the model, the rate of switching to it, and relative AI "
            "reliance and relative self-reliance (Schemmer et al., 2023), each among the people "
            "who had a qualifying trial."
        )
    if analysis.complementarity:
        yield (
            "People with the model count as complementary if their accuracy is significantly above "
            "both that of people alone and that of the model on the same items."
        )
    if record.setup.file.design.abstain and (analysis.reliance or analysis.complementarity):
        yield ABSTENTION_RULE
    if record.setup.protocol.shows_edits and analysis.metrics:
        yield "We also score separately the items on which the two texts' outputs differed."
    yield from _tests(record)
    yield from _plan(record)


def measures(record: Record) -> Iterator[str]:
    setup, mean = record.setup, _MEANS[record.analysis.weight]
    if "replication" in setup.metrics:
        accuracy = ", and accuracy the share equal to the gold label" * setup.has_gold
        yield (
            f"Replication is the share of answers equal to the model's output{accuracy}; a "
            f"condition's score is {mean}."
        )
    elif setup.metrics:
        yield (
            "Accuracy is the share of answers equal to the gold label; a condition's score is "
            f"{mean}."
        )
    elif record.analysis.preferences:
        yield f"A pair's win rate is {mean}, with a tie counted as half."
    elif any(extra.is_rating for extra in setup.file.design.extras):
        yield f"A condition's rating is {mean}."
    if has_annotations(setup):
        if setup.file.design.asks_for_labels:
            yield "An item's label is the one that most people chose."
        if rationale_names(setup):
            whom = "those people" if setup.file.design.asks_for_labels else "the people who read it"
            yield f"An item's rationale has the words marked by more than half of {whom}."
        yield "Agreement is Krippendorff's alpha."
    if setup.metrics or record.analysis.preferences or record.analysis.ratings:
        yield "The 95% intervals treat annotators and items as crossed random samples."
    if setup.file.design.abstain and setup.metrics:
        yield "Scores are among the items that people answered, whose share we report as coverage."


def _tests(record: Record) -> Iterator[str]:
    analysis = record.analysis
    rows = [*analysis.comparisons, *analysis.rating_comparisons]
    if any(row.p is not None for row in analysis.preferences):
        holm = ", and applied Holm's correction" * (not analysis.primary)
        yield f"We tested each win rate against 50% by inverting its two-sided interval{holm}."
    elif any(row.p is not None for row in rows):
        yield (
            "We compared all pairs of conditions by two-sided t tests on the same variance "
            "components, with Satterthwaite's degrees of freedom"
            + ", and applied Holm's correction within each questionnaire and metric"
            * (not analysis.primary)
            + "."
        )
        once = {extra.name for extra in record.setup.file.design.extras if extra.is_about_person}
        if any(row.metric in once and row.p is not None for row in analysis.rating_comparisons):
            yield "A rating that each person gave once was compared by Welch's t test."
    elif rows or analysis.preferences:
        yield "There were too few answers to compare conditions."


def _plan(record: Record) -> Iterator[str]:
    setup, analysis = record.setup, record.analysis
    if hypotheses := [f"“{text}”" for text in setup.file.analysis.hypotheses]:
        lead = "hypotheses were" if hypotheses[1:] else "hypothesis was"
        yield f"Our {lead} {join_words(hypotheses)}."
    yield from plan_sentences(setup, setup.analysis_settings)
    yield from _look_outcomes(record)
    if analysis.unflagged and record.flagged != record.scored_annotators:
        everyone, unflagged = (
            [row.verdict for q in setup.file.design.asked for row in main_tests(q, each)]
            for each in (analysis, analysis.unflagged)
        )
        if everyone and len(everyone) == len(unflagged):
            changed = sum(a != b for a, b in zip(everyone, unflagged, strict=True))
            yield (
                f"Without the flagged people, the verdict changed in {changed or 'none'} of the "
                f"{count_of(len(everyone), 'main comparison')}."
            )


def _look_outcomes(record: Record) -> Iterator[str]:
    stop, said = stopping_look(record.looks), set[str]()
    has_questions = len(record.setup.file.design.asked) > 1
    for look in record.looks:
        crossings = [
            f"{named_test(test).main}{f' ({test.question})' * has_questions} crossed the boundary "
            f"for {_BOUNDARIES[test.decision]}"
            for test in look.tests
            if test.decision != UNDECIDED
        ]
        if new := [crossing for crossing in crossings if crossing not in said]:
            ended = look is stop and not (look.went_on or look.was_late)
            yield (
                f"At look {look.number}, with {look.annotators:,} people in each group, "
                f"{join_words(new)}{', so we stopped recruiting' * ended}."
            )
        said.update(crossings)
