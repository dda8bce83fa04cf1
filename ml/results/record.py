"""A study as plain data, from which the shared exports are made, here or on another installation.

It is stored in bundles, so a field may be added, with a default, but never changed or removed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from ..conditions import ALL_CONDITIONS, cell_order
from ..data.responses import Phase, Response
from ..explain.registry import METHODS
from ..models.registry import KINDS
from ..pages.blocks.base import AnyBlock
from ..pages.blocks.marked import ItemPanel
from ..pages.blocks.output import ModelOutput
from ..pages.page import PAGE_FORMAT
from ..pages.phrases import complete_phrases
from ..pages.questions.base import MOMENTS, Question
from ..settings import Settings
from ..stats.analysis import Analysis, analyse
from ..stats.cells import METRICS, Key
from ..stats.faithfulness import Faithfulness
from ..stats.looks import Look
from ..stats.plan import AnalysisPlan
from ..stats.ratings import QuestionSummary, RatedAnswer
from ..stats.rationale_agreement import RationaleAgreement
from ..study.analysis_settings import AnalysisSettings
from ..study.documents import sorted_without_nulls
from ..study.prompting import Prompting, RowExchange
from ..study.protocols.base import Protocol
from ..study.schema import StudyFile
from ..study.signals import SignalCounts
from ..study.workload import ShownItem, TextLengths, built_lengths
from .plans import analysis_plan


@dataclass(frozen=True)
class CardRecord:
    model_output: str | None
    blocks: list[AnyBlock]
    confidence: float | None = None
    unhidden: list[AnyBlock] | None = None
    """The blocks before the classes' names were hidden in them, if they were."""

    @property
    def stated_output(self) -> str | None:
        """The output that the card shows. Beside an edited copy, it is that of the original."""
        return next((b.choice for b in self.blocks if isinstance(b, ModelOutput)), None)

    @property
    def pointed_mark(self) -> str:
        """The mark on the word that a question points at, such as `for-2`, if it has one."""
        return next((b.pointed_mark for b in self.blocks if isinstance(b, ItemPanel)), "")


@dataclass(frozen=True)
class Original:
    texts: list[str]
    gold: str | None
    model_output: str | None


@dataclass(frozen=True)
class ItemRecord:
    row: int
    texts: list[str]
    gold: str | None
    model_output: str | None
    is_practice: bool
    cards: dict[str, CardRecord]
    """The item's card in each condition, by the condition's name."""
    is_learning: bool = False
    original: Original | None = None
    """The unedited row, if the item is an edited copy of it."""
    options: list[str] = field(default_factory=list)
    """The item's own answer options, by class. An option that it lacks is empty."""
    word: int | None = None
    """The index of the word that a question points at."""

    @property
    def is_wrong(self) -> bool:
        return self.model_output is not None and self.gold not in (None, self.model_output)

    @property
    def first_text(self) -> str:
        return next(filter(None, self.texts), "")


@dataclass(frozen=True)
class QuestionnaireRecord:
    """A questionnaire as it reads in one condition. Within subjects, each reads the same."""

    question: str
    condition: str
    instructions: list[AnyBlock]
    """The instructions, followed by the pages that open each part."""
    asks: str


@dataclass(frozen=True)
class AmendmentRecord:
    """A change to the analysis plan of an open study, or a note of another departure from it."""

    time: str
    finished: int
    """The number of people who had finished by then."""
    reason: str
    settings: AnalysisSettings
    """The whole of `[analysis]` from then on."""


@dataclass(frozen=True)
class Setup:
    """A study's design and items: everything but its participants and their answers."""

    slug: str
    title: str
    document: dict[str, Any]
    """The study file, without the folders in its paths or the codes that let people claim pay."""
    consent: list[str]
    model_accuracy: float | None
    evaluated_rows: int
    own_models: dict[str, float | None]
    """The accuracy of each model that a condition explains in place of the study's."""
    items: list[ItemRecord]
    questionnaires: list[QuestionnaireRecord]
    seats_each: int
    faithfulness: list[Faithfulness]
    cautions: list[str]
    versions: dict[str, str]
    hashes: dict[str, str]
    page_format: int = PAGE_FORMAT
    prompting: Prompting | None = None
    planned_each: int | None = None
    """The seats in each questionnaire on opening. Format 1 did not record that."""
    amendments: list[AmendmentRecord] = field(default_factory=list)
    rationale_agreement: list[RationaleAgreement] = field(default_factory=list)
    placebos: list[str] = field(default_factory=list)
    """The conditions whose words are marked at random on purpose."""

    @cached_property
    def file(self) -> StudyFile:
        return StudyFile.model_validate(self.document)

    @property
    def repeatable_document(self) -> dict[str, Any]:
        """The study file that builds this study's models and explanations under today's defaults.

        Format 1 lacked some keys, so they are given the values that behave as it did.
        """

        def pinned(table: dict[str, Any], settings: type[Settings] | None) -> dict[str, Any]:
            # Only a plug-in's settings have `source`, and it may have one of our methods' names.
            if settings is None or "source" in table:
                return table
            return sorted_without_nulls(
                {**settings.format1_values, **settings.format1_defaults, **table}
            )

        document = dict(self.document)
        if self.page_format == 1:
            document["model"] = pinned(self.file.model, KINDS.get(self.file.model.get("kind", "")))
            has_own_mrd = "mrd" in self.own_models and "mrd" not in self.file.conditions
            if "mrd" in document or has_own_mrd:
                document["mrd"] = pinned(document.get("mrd", {}), KINDS["mrd"])
            if explain := self.file.explain:
                document["explain"] = {n: pinned(its, METHODS.get(n)) for n, its in explain.items()}
        return document

    @cached_property
    def phrases(self) -> dict[str, str]:
        return complete_phrases(self.file.phrases)

    @property
    def analysis_settings(self) -> AnalysisSettings:
        """The analysis plan as it stands. That of `file` is the one that was frozen."""
        return self.amendments[-1].settings if self.amendments else self.file.analysis

    @property
    def as_frozen(self) -> "Setup":
        return replace(self, amendments=[])

    @property
    def planned(self) -> int:
        """The number of people who were planned for each questionnaire."""
        return self.planned_each or self.file.design.annotators

    @property
    def label_names(self) -> list[str]:
        return list((self.file.labels or {}).values())

    @property
    def scored_items(self) -> list[ItemRecord]:
        return [item for item in self.items if not (item.is_practice or item.is_learning)]

    @property
    def has_gold(self) -> bool:
        return all(item.gold is not None for item in self.scored_items)

    @property
    def metrics(self) -> Sequence[str]:
        """The rates that the study's tables have a column for."""
        if not self.file.design.asks_for_labels:
            return []
        return METRICS if self.file.has_model else ["accuracy"] * self.has_gold

    @property
    def cells(self) -> list[Key]:
        """The questions and conditions under which answers are scored."""
        asked = dict.fromkeys(each.question for each in self.questionnaires)
        return list(product(asked, self.protocol.scored_conditions))

    @property
    def advised(self) -> list[str]:
        """The conditions in which people answer only once, with the model's output in view."""
        protocol, known = self.protocol, self.file.known_conditions()
        if protocol.effect == "change" or protocol.shows_edits:
            return []
        return [name for name in self.conditions if known[name].settings.shows_output]

    @property
    def protocol(self) -> Protocol:
        return self.file.make_protocol(self.conditions)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(each.condition for each in self.questionnaires))

    @property
    def lengths(self) -> TextLengths:
        items = [
            ShownItem(i.texts, i.options, i.is_learning, {n: c.blocks for n, c in i.cards.items()})
            for i in self.items
        ]
        return built_lengths(self.protocol, items)

    def shows_reasoning(self, condition: str) -> bool:
        methods = self.file.known_conditions()[condition].settings.methods
        return self.prompting is not None and "reasoning" in methods

    def shared_extras(self, *moments: str) -> list[Question]:
        """Return the extra questions at these moments whose answers could not identify anyone."""
        return [extra for extra in self.file.design.extras_at(*moments) if not extra.is_private]


class Person(NamedTuple):
    """One participant. The fields are the first columns of annotators.csv."""

    annotator: str
    question: str
    condition: str
    status: str
    answers: int
    minutes: float | None
    median_seconds: float | None
    failed_checks: int | None
    flags: str
    excluded: bool
    exclusion: str


class Check(NamedTuple):
    """One row of checks.csv."""

    annotator: str
    kind: str
    number: int
    answer: str
    expected: str
    correct: bool
    seconds: float | None


class DecisionRecord(NamedTuple):
    """One row of exclusions.csv."""

    annotator: str
    excluded: bool
    reason: str
    by: str
    time: str


class ExtraAnswers(NamedTuple):
    """One page's answers to extra questions, except free-text answers."""

    annotator: str
    question: str
    condition: str
    """The item's condition, or the person's if the page had no item."""
    item: int | None
    phase: Phase
    excluded: bool
    answers: dict[str, Any]
    """The answers, by the question's name."""


@dataclass(frozen=True)
class Record:
    setup: Setup
    responses: list[Response] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    decisions: list[DecisionRecord] = field(default_factory=list)
    is_running: bool = False
    """Whether more participants may still join or finish."""
    extra_answers: list[ExtraAnswers] = field(default_factory=list)
    exchanges: list[RowExchange] = field(default_factory=list)
    """A language model's prompts and replies. They are read only for the exports that have them."""
    looks: list[Look] = field(default_factory=list)
    signals: list[SignalCounts] = field(default_factory=list)
    is_closed: bool = False

    @cached_property
    def analysis(self) -> Analysis:
        plan = analysis_plan(self)
        if not self.flagged:
            return self.analysed(plan)
        return replace(self.analysed(plan), unflagged=self.without_flagged.analysed(plan))

    def analysed(self, plan: AnalysisPlan) -> Analysis:
        ratings, summaries = self._other_ratings(), self._summaries()
        return analyse(self.full_responses, plan, other_ratings=ratings, summaries=summaries)

    def of_people(self, annotators: Collection[str]) -> "Record":
        """Return the record with only these people and their answers."""
        lists: Any = {
            name: [row for row in getattr(self, name) if row.annotator in annotators]
            for name in ("responses", "people", "extra_answers")
        }
        return replace(self, **lists)

    @cached_property
    def without_flagged(self) -> "Record":
        return self.of_people({person.annotator for person in self.people} - self.flagged)

    @cached_property
    def scored_annotators(self) -> set[str]:
        return {p.annotator for p in self.people if p.answers and not p.excluded}

    @cached_property
    def flagged(self) -> set[str]:
        """The annotators who have a flag, and whose answers are scored all the same."""
        return {person.annotator for person in self.people if person.flags} & self.scored_annotators

    @property
    def fewest_finished(self) -> int:
        """The people who have finished and are not excluded, in the questionnaire with fewest."""
        kept = (p for p in self.people if p.status == "finished" and not p.excluded)
        counts, protocol = Counter((p.question, p.condition) for p in kept), self.setup.protocol
        return min(counts[cell] for cell in product(protocol.design.asked, protocol.groups))

    @cached_property
    def full_responses(self) -> list[Response]:
        """The responses, each with whether its edited copy changed the model's output."""
        changed: dict[tuple[int | str, str], bool] = {
            (item.row, name): card.stated_output != card.model_output
            for item in self.setup.scored_items
            for name, card in (item.cards if item.original else {}).items()
        }
        if not changed:
            return self.responses
        return [r._replace(output_changed=changed[r.item, r.condition]) for r in self.responses]

    def counted_answers(self, extra: Question) -> Sequence[ExtraAnswers]:
        """Return the pages that answer this question, unless excluded or in the "before" phase."""
        pages = (page for page in self.extra_answers if extra.name in page.answers)
        return [page for page in pages if not page.excluded and page.phase != "before"]

    def _summaries(self) -> list[QuestionSummary]:
        """Summarise each extra question in each question and condition, and then over them all."""
        rows = []
        for extra in self.setup.shared_extras(*MOMENTS):
            cells, pages = defaultdict(list), self.counted_answers(extra)
            for page in pages:
                cells[page.question, page.condition].append(page)
            groups = [(cell, cells[cell]) for cell in sorted(cells, key=cell_order)]
            if len(groups) > 1:
                groups.append(((ALL_CONDITIONS, ALL_CONDITIONS), list(pages)))
            for cell, own in groups:
                counts = len({page.annotator for page in own}), len(own)
                by_item = defaultdict(list)
                for page in own:
                    by_item[page.item].append(page.answers[extra.name])
                figures = extra.summarise([page.answers[extra.name] for page in own])
                rows += [
                    QuestionSummary(*cell, extra.name, extra.when, *counts, name, option, value)
                    for name, value, option in figures + extra.agreement(list(by_item.values()))
                ]
        return rows

    def _other_ratings(self) -> list[RatedAnswer]:
        """Return the ratings that were not given beside a scored answer."""
        setup = self.setup
        # Between subjects, format 1 reported a closing rating once for each of its person's rows.
        # Its mean and interval were right, so such a study's table stays as it was.
        keeps_closing = setup.page_format == 1 and not setup.protocol.is_within
        moments = ["start", "learning", "middle", *["end"] * (not keeps_closing)]
        return [
            RatedAnswer(*page[:4], extra.name, extra.rating(page.answers[extra.name]))
            for extra in setup.shared_extras(*moments)
            if extra.is_rating
            for page in self.counted_answers(extra)
        ]
