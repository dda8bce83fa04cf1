"""The steps of a build that only a language model has: its answers, reasoning and follow-ups."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from apps.classifiers.models import Explanation, StoredModel
from apps.classifiers.prompting import Failures, answers_obtain, follow_ups_obtain
from apps.classifiers.services import classifier_obtain, explanations_ask
from ml.data.examples import Example
from ml.data.words import Texts
from ml.errors import InputError, quoted
from ml.explain.base import Method
from ml.explain.prompted.base import PromptedMethod
from ml.models.llm import LLM
from ml.models.llm.choices import PromptedAnswer
from ml.models.llm.classifier import NO_PROBABILITIES
from ml.models.llm.evaluation import (
    AnswerQuality,
    check_any_answer,
    failure_summary,
    order_sample,
    unanswered_warnings,
)
from ml.models.llm.replies import Exchange
from ml.progress import Stage
from ml.study.edits import Edit
from ml.study.items import StudyItem
from ml.study.plan import Plan
from ml.study.prompting import (
    PURPOSES,
    FollowUpListing,
    Prompting,
    PromptUse,
    RowExchange,
    failure_warnings,
)
from ml.study.protocols.base import DrawnItems
from ml.study.replacing import IsUsable, Replacer

from .transcripts import PlannedTranscript
from .work import ModelWork

_TRIAL_ROWS = 4
"""The rows that an endpoint answers first, to show whether it gives probabilities."""
_EXCHANGE = TypeAdapter(Exchange)


@dataclass
class LanguageModelSteps:
    """Runs those steps, and keeps every exchange for the study's record."""

    plan: Plan
    stage: Stage
    exchanges: dict[tuple[str, int, Texts], RowExchange] = field(default_factory=dict)
    answers: dict[int, PromptedAnswer] = field(default_factory=dict)
    failures: Failures = field(default_factory=Failures)
    quality: AnswerQuality | None = None
    follow_ups: list[Edit] = field(default_factory=list)

    def answer_items(self, classifier: StoredModel, kind: LLM) -> ModelWork:
        items = self.plan.study.items
        inputs = {item.row: item.example().texts for item in items}
        if kind.endpoint and self.plan.needing_probabilities:
            first = list(inputs.items())[:_TRIAL_ROWS]
            self._check_probabilities(self._ask(classifier, "answer", first, "Trying the endpoint"))
        answers = self._ask(classifier, "answer", [*inputs.items()], f"Asking {len(items):,} rows")
        self.answers = dict(zip(inputs, answers, strict=True))
        check_any_answer(self.answers)
        self._check_probabilities(answers)
        again = {row: inputs[row] for row in order_sample(self.answers, kind.order_rows)}
        title = f"Asking {len(again):,} rows with the choices reversed"
        second = self._ask(classifier, "reversed", [*again.items()], title)
        gold = {item.row: item.label for item in items}
        self.quality = AnswerQuality.of(gold, self.answers, dict(zip(again, second, strict=True)))
        outputs = {row: a.output for row, a in self.answers.items() if a.output is not None}
        sure = {row: a.confidence for row, a in self.answers.items() if a.confidence is not None}
        return ModelWork(classifier, outputs, sure)

    def showable_outputs(self, work: ModelWork) -> dict[int, int]:
        """Return the outputs of the rows that every condition can show."""
        if not (self.answers and self.plan.needing_probabilities):
            return work.outputs
        return {row: work.outputs[row] for row in work.confidences}

    @contextmanager
    def errors_with_failures(self) -> Iterator[None]:
        """Add to any InputError raised in the block which rows the model left without a reply."""
        try:
            yield
        except InputError as error:
            failures = self._failure_text("answer", "follow_ups", "follow_up_answer")
            raise InputError(f"{error} {failures}".strip()) from None

    @contextmanager
    def forgetting_failures(self) -> Iterator[None]:
        """If the block fails, have the next build ask the endpoint again for what it lacked.

        A build that succeeds keeps its failures, so that building again draws the same items.
        """
        try:
            yield
        except InputError:
            if any(use.is_at_endpoint for use in (self._summary() or Prompting([])).uses):
                self.failures.forget()
            raise

    def answer_edits(self, classifier: StoredModel, edits: Sequence[Edit]) -> list[Edit]:
        """Return the edits that the model answers, with its outputs."""
        asked = [(edit.of, edit.texts) for edit in edits]
        answers = self._ask(classifier, "follow_up_answer", asked, f"Asking {len(edits):,} edits")
        pairs = zip(edits, answers, strict=True)
        return [replace(edit, output=a.output) for edit, a in pairs if a.output is not None]

    def write_follow_ups(self, kind: LLM, work: ModelWork) -> list[Edit]:
        study, source = self.plan.study, self.plan.protocol.edits
        rows = sorted(self.plan.rows_to_edit(), key=lambda item: item.row)
        items = [item.example() for item in rows if item.row in work.outputs]
        reasons = dict.fromkeys((item.row for item in items), "")
        if source.needs_explanations:
            found = self._explain(work, study.methods["self_explain"], items, "self_explain")
            reasons = {row: each.content["explanation"] for row, each in found.items()}
            items = [item for item in items if reasons[item.row]]
        with self.stage(f"Writing follow-ups of {len(items):,} rows") as progress:
            writer = classifier_obtain(
                kind=kind,
                labels=study.labels,
                train=(),
                seed=0,
                owner=self._owner,
                progress=progress,
            )
            written = follow_ups_obtain(
                writer=writer,
                kind=kind,
                request=study.follow_up_request(),
                items=[(item.texts, reasons[item.row]) for item in items],
                owner=self._owner,
                progress=progress,
                failures=self.failures,
            )
        for item, own in zip(items, written, strict=True):
            self._keep(item.texts, RowExchange(item.row, "follow_ups", own.exchange))
            self.follow_ups += [Edit(item.row, texts) for texts in own.texts]
        if not self.follow_ups:
            raise InputError(
                f"edits: the model wrote no follow-up. {self._failure_text('follow_ups')}"
            )
        if unknown := sorted({*(source.strike or ())} - {edit.id for edit in self.follow_ups}):
            raise InputError(
                f"edits.strike: no follow-up has the id {quoted(unknown)}. If the prompt, the "
                "model or the items have changed, take those ids out."
            )
        return self.follow_ups

    def settle(
        self, drawn: DrawnItems, replacer: Replacer, work: ModelWork
    ) -> tuple[DrawnItems, dict[str, ModelWork]]:
        """Replace the items that are struck out, or that reasoning leaves without an answer.

        Return the items, and the work of each condition that shows reasoning.
        """
        struck, failed = set(self.plan.protocol.edits.strike or ()), set[Texts]()

        def is_usable(item: StudyItem, edit: Edit | None) -> bool:
            is_struck = edit and (edit.id in struck or edit.texts in failed)
            return not is_struck and item.example().texts not in failed

        if not self.plan.reasoning_conditions:
            return self._replace(replacer, drawn, is_usable) if struck else drawn, {}
        method = self.plan.study.methods["reasoning"]
        while True:
            settled = self._replace(replacer, drawn, is_usable)
            items = [item.example() for item in settled.shown]
            edits = [Example(edit.of, edit.texts, 0) for edit in settled.edits.values()]
            own = self._explain(work, method, items, "reasoning")
            of_edits = self._explain(work, method, edits, "follow_up_reasoning")
            lost = {e.texts for e in items if own[e.row].content["target"] is None}
            lost |= {e.texts for e in edits if of_edits[e.row].content["target"] is None}
            if not lost:
                break
            # Going on would pay for ever more rows, and keep only the unusual ones.
            if len(failed := failed | lost) >= max(len(items) + len(edits), _TRIAL_ROWS):
                raise InputError(
                    "reasoning: most of the model's replies end without an answer. "
                    + self._failure_text("reasoning", "follow_up_reasoning")
                )
        outputs, edit_outputs = (
            {row: each.content["target"] for row, each in found.items()}
            for found in (own, of_edits)
        )
        reasoned = ModelWork(work.classifier, outputs, {}, edit_outputs, {method.name: own})
        return settled, dict.fromkeys(self.plan.reasoning_conditions, reasoned)

    def _keep_explanations(self, purpose: str, found: Mapping[int, Explanation]) -> None:
        for row, stored in found.items():
            if "exchange" in stored.content:
                exchange = _EXCHANGE.validate_python(stored.content["exchange"])
                output = self._name(stored.content["target"])
                self._keep(tuple(stored.texts), RowExchange(row, purpose, exchange, output))
                if exchange.status != "answered":
                    self.failures.explanations.add(stored.key)

    def _summary(self) -> Prompting | None:
        study, uses = self.plan.study, []
        for purpose in PURPOSES:
            if not (own := [each.exchange for each in self._exchanges_for(purpose)]):
                continue
            kind = study.follow_up_writer if purpose == "follow_ups" else study.model
            assert isinstance(kind, LLM)
            prompt = kind.answer_template
            if purpose == "follow_ups":
                prompt = study.follow_up_request().template
            elif isinstance(
                m := study.methods.get(purpose.removeprefix("follow_up_")), PromptedMethod
            ):
                prompt = m.prompt
            uses.append(PromptUse.of(purpose, kind, prompt, own))
        undrawn = sum(a.output is not None and a.confidence is None for a in self.answers.values())
        undrawn *= bool(self.plan.needing_probabilities)
        return Prompting(uses, self.quality, undrawn) if uses else None

    def _ordered_exchanges(self) -> list[RowExchange]:
        return [each for purpose in PURPOSES for each in self._exchanges_for(purpose)]

    def transcript(
        self, drawn: DrawnItems, answered_edits: Sequence[Edit], work: ModelWork
    ) -> PlannedTranscript | None:
        """Return the record of all the steps, or None if the study has no language model."""
        for name, found in work.explanations.items():
            self._keep_explanations(name, found)
            if {each.exchange.status for each in self._exchanges_for(name)} == {"refused"}:
                raise InputError(f"{name}: every prompt was refused. {self._failure_text(name)}")
        if (summary := self._summary()) is None:
            return None
        exchanges, warnings = self._ordered_exchanges(), unanswered_warnings(self.answers)
        if self.quality:
            warnings += self.quality.warnings()
            warnings += [f"{NO_PROBABILITIES}."] * (self.quality.mean_confidence is None)
        warnings += summary.undrawn_sentences
        warnings += failure_warnings(exchanges, summary)
        listings = self._listings(drawn, answered_edits, work)
        return PlannedTranscript(summary, exchanges, listings, warnings)

    def _listings(
        self, drawn: DrawnItems, answered: Sequence[Edit], work: ModelWork
    ) -> list[FollowUpListing]:
        originals = {item.row: item for item in self.plan.study.items}
        outputs = {(edit.of, edit.texts): edit.output for edit in answered}
        struck = set(self.plan.protocol.edits.strike or ())

        def listing(edit: Edit) -> FollowUpListing:
            output, shown = outputs.get((edit.of, edit.texts)), drawn.edits.get(edit.of)
            row = FollowUpListing(
                id=edit.id,
                row=edit.of,
                original=list(originals[edit.of].texts),
                text=edit.texts[-1],
                original_output=self._name(work.outputs[edit.of]) or "",
                output=self._name(output),
                state="shown" if shown and shown.texts == edit.texts else "spare",
            )
            if edit.id in struck or output is None:
                return replace(row, state="struck" if edit.id in struck else "unanswered")
            return row

        return list(map(listing, self.follow_ups))

    @property
    def _owner(self) -> str:
        return self.plan.study.file.slug

    def _ask(
        self, classifier: StoredModel, purpose: str, asked: Sequence[tuple[int, Texts]], title: str
    ) -> list[PromptedAnswer]:
        if not asked:
            return []
        with self.stage(title) as progress:
            answers = answers_obtain(
                classifier=classifier,
                inputs=[texts for _, texts in asked],
                is_reversed=purpose == "reversed",
                owner=self._owner,
                progress=progress,
                failures=self.failures,
            )
        for (row, texts), answer in zip(asked, answers, strict=True):
            output = self._name(answer.output)
            self._keep(texts, RowExchange(row, purpose, answer.exchange, output, answer.confidence))
        return answers

    def _explain(
        self, work: ModelWork, method: Method, items: Sequence[Example], purpose: str
    ) -> dict[int, Explanation]:
        if not (items and work.classifier):
            return {}
        request = explanations_ask(
            classifier=work.classifier,
            items=items,
            outputs={i.row: 0 for i in items} if method.has_own_outputs else work.outputs,
            method=method,
            owner=self._owner,
        )
        with self.stage(request.title) as progress:
            found = request.wait(progress)
        self._keep_explanations(purpose, found)
        return found

    def _replace(self, replacer: Replacer, drawn: DrawnItems, is_usable: IsUsable) -> DrawnItems:
        struck = "Follow-ups are struck out in edits.strike." * bool(
            self.plan.protocol.edits.strike
        )
        cause = self._failure_text("reasoning", "follow_up_reasoning") or struck
        return replacer.replace(drawn, is_usable, cause)

    def _check_probabilities(self, answers: Sequence[PromptedAnswer]) -> None:
        given = [answer for answer in answers if answer.output is not None]
        needing = self.plan.needing_probabilities
        if needing and given and all(answer.confidence is None for answer in given):
            raise InputError(
                f"design.conditions: {NO_PROBABILITIES[0].lower()}{NO_PROBABILITIES[1:]}. Leave "
                f"out {quoted(needing)}, or use a local model, or an endpoint that gives them "
                "under another model name, since the stored replies have none."
            )

    def _failure_text(self, *purposes: str) -> str:
        own = (each for purpose in purposes for each in self._exchanges_for(purpose))
        if not (failed := [(e.row, e.exchange) for e in own if e.exchange.status != "answered"]):
            return ""
        row, exchange = failed[0]
        summary = failure_summary(failed, "edits" if purposes == ("follow_ups",) else "model")
        return f"Of the model's replies, there were {summary} Row {row}'s was {exchange.problem}."

    def _keep(self, texts: Texts, exchange: RowExchange) -> None:
        self.exchanges[exchange.purpose, exchange.row, texts] = exchange

    def _exchanges_for(self, purpose: str) -> list[RowExchange]:
        own = (each for each in self.exchanges.values() if each.purpose == purpose)
        return sorted(own, key=lambda each: each.row)

    def _name(self, output: int | None) -> str | None:
        return None if output is None else self.plan.study.labels.names[output]
