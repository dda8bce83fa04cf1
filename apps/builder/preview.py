"""Annotators' pages of a study that is not built.

The code of a built study lays them out, orders them and renders them, from unsaved rows.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from django.conf import settings

from apps.annotate.pages import PageRenderer
from apps.annotate.seat_pages import PlacedPage, QuestionnairePages, SeatPages
from apps.fieldwork.walkthrough import STOP_TITLES, Stop, render_stop, stops_of
from apps.studies.models import Page, Questionnaire, Study
from apps.studies.seats import CardRow, PageRow, PageSequencer
from ml.data.files import File
from ml.errors import InputError, quoted
from ml.models.base import ModelKind
from ml.pages.page import PageKind
from ml.study.cards import PlannedCard
from ml.study.documents import read_document, storable_document
from ml.study.layout import PlannedPage, lay_out_questionnaire
from ml.study.loading import LoadedStudy, load_text
from ml.study.placeholders import UnbuiltCards
from ml.study.plan import make_plan
from ml.study.protocols.base import PlannedSeat, PlannedTrial
from ml.study.resolvers import FileResolver, FolderResolver
from ml.study.templates import STUDY_FILE
from ml.study.wording import consent_wording, study_phrases
from ml.study.workload import built_workload, shown_items


@dataclass(frozen=True)
class _FilesOnlyResolver:
    """Finds a study's files, but not its models, which a preview does not need."""

    files: FileResolver

    def file(self, name: str) -> File:
        return self.files.file(name)

    def located(self, kind: ModelKind) -> ModelKind:
        return kind


def load_for_preview(
    text: str, resolver: FileResolver, path: Path = Path(STUDY_FILE)
) -> LoadedStudy:
    """Load a study file's text, without its models or training rows. `path` is for messages."""
    return load_text(text, path, _FilesOnlyResolver(resolver), [], with_training_rows=False)


class StudyPreview:
    """The pages of every condition of a loaded study."""

    def __init__(self, loaded: LoadedStudy) -> None:
        self.plan, self.say = make_plan(loaded), study_phrases(loaded.file)
        self.unbuilt = UnbuiltCards(self.plan, self.say)
        self._cards: dict[str, list[PlannedCard]] = {}

    @classmethod
    def of_text(cls, text: str, resolver: FileResolver, path: Path = Path(STUDY_FILE)) -> Self:
        return cls(load_for_preview(text, resolver, path))

    @classmethod
    def of_file(cls, path: Path) -> Self:
        resolver = FolderResolver(path.parent, settings.LIBRARY)
        return cls.of_text(read_document(path, []), resolver, path)

    @property
    def conditions(self) -> dict[str, str]:
        """Each condition's title, by its name."""
        return {name: condition.title for name, condition in self.plan.conditions.items()}

    @property
    def questions(self) -> list[str]:
        return list(self.plan.study.file.design.asked)

    def questionnaire(
        self, condition: str | None = None, question: str | None = None, *, same_items: bool = False
    ) -> "QuestionnairePreview":
        """Return the pages of a condition and a main question, by default the first of each.

        With `same_items`, the pages show the items that the first condition's pages do.
        """
        return QuestionnairePreview(
            self,
            _chosen("condition", condition, list(self.conditions)),
            _chosen("question", question, self.questions),
            same_items,
        )

    def cards(self, condition: str) -> list[PlannedCard]:
        if condition not in self._cards:
            self._cards[condition] = self.unbuilt.cards(condition)
        return self._cards[condition]

    @cached_property
    def study(self) -> Study:
        """The study as an unsaved row, without its consent text."""
        plan, file = self.plan, self.plan.study.file
        document = storable_document(file)
        document["design"] |= {"conditions": list(plan.conditions)}
        document["phrases"] = {key: phrase for key, phrase in self.say.items() if phrase}
        return Study(title=file.title, document=document, labels=plan.study.labels.names)

    def consent(self) -> list[str]:
        """Return the consent text. Its minutes depend on the cards of every condition."""
        plan, file = self.plan, self.plan.study.file
        shown = shown_items(self.unbuilt.drawn, {n: self.cards(n) for n in plan.conditions})
        return consent_wording(file, self.say, built_workload(file, plan.protocol, shown))


class _OfferedPage(NamedTuple):
    title: str
    stop: Stop
    planned: PlannedPage | None = None
    shows_condition: bool = False


@dataclass
class QuestionnairePreview:
    """One page of each kind, from the first seat that has this condition and question."""

    preview: StudyPreview
    condition: str
    question: str
    same_items: bool = False
    _planned: list[PlannedPage] = field(init=False)
    _seat: SeatPages = field(init=False)

    def __post_init__(self) -> None:
        preview, plan, study = self.preview, self.preview.plan, self.preview.study
        number, seat = self._first_seat(self.condition)
        seat = self._with_same_items(seat) if self.same_items else seat
        cards = {name: preview.cards(name) for name in plan.protocol.groups[seat.condition]}
        laid_out = lay_out_questionnaire(
            plan, preview.unbuilt.drawn, cards, preview.say, self.question, seat.condition
        )
        self._planned = laid_out.pages
        every_card = [card for own in cards.values() for card in own]
        card_ids = {id(card): pk for pk, card in enumerate(every_card, 1)}
        sequencer = PageSequencer(
            study,
            [CardRow(card_ids[id(c)], c.condition, c.item.row, c.item.options) for c in every_card],
            [
                PageRow(
                    *(pk, 0, page.kind, page.part),
                    *(card_ids.get(id(page.card)), card_ids.get(id(page.beside))),
                    *(page.number, page.count),
                )
                for pk, page in enumerate(laid_out.pages)
            ],
        )
        content = laid_out.instructions.model_dump(mode="json")
        self._seat = SeatPages(
            QuestionnairePages(study, Questionnaire(content=content)),
            [
                PlacedPage(_unsaved(laid_out.pages[entry.page_id]), entry)
                for entry in sequencer.pages(0, seat, number)
            ],
        )

    @property
    def pages(self) -> dict[str, str]:
        """Each page's title by its key, in the order in which annotators reach them."""
        return {key: page.title for key, page in self._offered.items()}

    @property
    def default_page(self) -> str:
        """The key of the first page that shows what the condition adds."""
        return next(key for key, page in self._offered.items() if page.shows_condition)

    def html(self, page: str | None = None, *, standalone: bool = False) -> str:
        """Render a page, whose form submits nothing. A standalone page loads no other file."""
        offered = self._offered[_chosen("page", page or self.default_page, list(self._offered))]
        study = self.preview.study
        if offered.stop == "consent":
            study.consent = self.preview.consent()
        renderer = PageRenderer(study, preview={"placeholders": self._placeholders(offered)})
        html = render_stop(renderer, self._seat, offered.stop, action="", previous_address="").text
        # Outside a dialog, a form with this method does nothing.
        html = html.replace('<form method="post" action=""', '<form method="dialog"')
        return _with_files_inlined(html) if standalone else html

    def _first_seat(self, condition: str) -> tuple[int, PlannedSeat]:
        protocol = self.preview.plan.protocol
        return next(
            (number, seat)
            for number, seat in enumerate(protocol.seats(protocol.rotation[0]), 1)
            if seat.question == self.question
            and any(_shows(trial, condition) for trial in seat.trials)
        )

    def _with_same_items(self, seat: PlannedSeat) -> PlannedSeat:
        """Return the seat, with each part's first trial on the item of the first condition's."""
        first = next(iter(self.preview.conditions))
        reference, trials, start = self._first_seat(first)[1].trials, list(seat.trials), 0
        for part in self.preview.plan.protocol.parts:
            places = range(start, start := start + part.count)
            own = [p for p in places if _shows(trials[p], self.condition)]
            items = [reference[p].item for p in places if _shows(reference[p], first)]
            if own and items:
                trials[own[0]] = trials[own[0]]._replace(item=items[0])
        return replace(seat, trials=trials)

    @cached_property
    def _offered(self) -> dict[str, _OfferedPage]:
        offered, counts = {}, Counter[str]()
        for page in self._distinct_pages():
            kind = str(page.planned.kind if page.planned else page.stop)
            counts[kind] += 1
            offered[kind if counts[kind] == 1 else f"{kind}-{counts[kind]}"] = page
        return offered

    def _distinct_pages(self) -> Iterator[_OfferedPage]:
        """Yield the seat's pages, without further items or further tries of a check."""
        plan, titles = self.preview.plan, set[str]()
        parts, step, previous = plan.protocol.parts, 0, None
        for stop in stops_of(self._seat):
            if isinstance(stop, str):
                yield _OfferedPage(STOP_TITLES[stop], stop)
                continue
            placed = self._seat.pages[stop - 1]
            page = self._planned[placed.entry.page_id]
            # The steps of one trial share their number.
            trial = (page.kind, page.part, placed.entry.number)
            step, previous = step + 1 if trial == previous else 0, trial
            title, is_explained = STOP_TITLES[page.kind], page.card is not None
            if page.kind == PageKind.COMPREHENSION and page.count > 1:
                title += f" {page.number}"
            if page.kind in (PageKind.ITEM, PageKind.EXAMPLE, PageKind.PRACTICE):
                part = plan.protocol.judged_parts[0] if page.part is None else parts[page.part]
                title += f", step {step + 1}" * (len(part.steps) > 1)
                is_explained = part.steps[step].is_explained
            if page.kind == PageKind.FEEDBACK and page.part is None:
                title = "Practice feedback"
            if page.part is not None and len(parts) > 1:
                title = f"Part {page.part + 1}: {title}"
            is_trial = page.card is not None and page.part is not None
            if title in titles or (is_trial and self.condition not in _conditions_on(page)):
                continue
            titles.add(title)
            yield _OfferedPage(title, stop, page, is_trial and is_explained)

    def _placeholders(self, offered: _OfferedPage) -> str:
        """Return a list in words of what the page shows in place of a model's work."""
        if (page := offered.planned) is None or page.card is None:
            return ""
        unbuilt, blocks, names = self.preview.unbuilt, page.content.blocks, []
        shows_output = any(block.states_output for block in blocks) or (
            page.kind == PageKind.FEEDBACK and self.question != "accuracy"
        )
        is_explained = any(block.is_explanation or block.needs_confidence for block in blocks)
        for condition in _conditions_on(page):
            names += ["the model output"] * (shows_output and unbuilt.lacks_outputs(condition))
            names += unbuilt.placeholders(condition, is_explained=is_explained)
        return " and ".join(dict.fromkeys(names))


def _chosen(what: str, asked: str | None, offered: list[str]) -> str:
    if asked is not None and asked not in offered:
        raise InputError(f"The study has no {what} {asked!r}. It has {quoted(offered)}.")
    return asked or offered[0]


def _shows(trial: PlannedTrial, condition: str) -> bool:
    return condition in (trial.condition, trial.beside)


def _conditions_on(page: PlannedPage) -> list[str]:
    return [card.condition for card in (page.card, page.beside) if card]


def _unsaved(planned: PlannedPage) -> Page:
    page = Page(kind=planned.kind)
    page.parsed = planned.content
    return page


def _with_files_inlined(html: str) -> str:
    static, folder = settings.STATIC_URL, settings.ROOT / "static"
    style, script = ((folder / name).read_text("utf-8") for name in ("site.css", "annotate.js"))
    inlined = {
        f'<link rel="icon" href="{static}icon.svg">': "",
        f'<link rel="stylesheet" href="{static}site.css">': f"<style>{style}</style>",
        f'<script src="{static}annotate.js" defer>': f'<script type="module">{script}',
    }
    for link, content in inlined.items():
        html = html.replace(link, content)
    return html
