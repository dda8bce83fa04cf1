"""Estimating a build's time, from the work that it would not find stored. This writes nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from apps.classifiers.faithfulness import FAITHFULNESS_ITEMS_PER_JOB, faithfulness_key
from apps.classifiers.models import Explanation, Predictions, StoredFaithfulness, StoredModel
from apps.classifiers.prompting import ANSWERS_PER_JOB, answers_find
from apps.classifiers.services import classifier_find, explanation_key
from apps.classifiers.speeds import stored_size, worker_speed
from apps.corpora.services import corpus_digest
from ml.data.words import Texts
from ml.errors import InputError
from ml.explain.base import Method
from ml.explain.plugins import Plugin
from ml.models.base import BackboneKind
from ml.models.llm import LLM
from ml.models.mrd import MRD
from ml.models.network_size import BERT_BASE, NetworkSize, backbone_size
from ml.study.build_costs import FAITHFULNESS_PASSES, GRU_SIZE, CostModel
from ml.study.build_time import BuildEstimate, BuildStep
from ml.study.cards import ModelResults
from ml.study.drawing import draw_items
from ml.study.marked_words import explained_items, marked_words, measured_items
from ml.study.plan import Plan
from ml.study.protocols.base import DrawnItems

_LOADING = BuildStep("Loading the model", 0, fixed_seconds=8)
_AT_ENDPOINT = "since the endpoint sets the pace"


def build_estimate(plan: Plan, *, is_command: bool = False) -> BuildEstimate:
    """Estimate a build. Only a command may import torch, or fetch a model's configuration."""
    study, drawn = plan.study, plan.provisional
    models, steps = [], list[BuildStep]()
    if isinstance(study.model, BackboneKind):
        shared = [name for name in plan.conditions if name not in study.own_models]
        models.append(main := _RemainingWork(plan, study.model, "the model", shared, is_command))
        if main.outputs and not plan.protocol.shows_edits:
            # A balanced sample depends on the outputs. If it cannot be drawn, the build says so.
            with suppress(InputError):
                drawn = draw_items(study, plan.protocol, main.outputs)
    models += [
        _RemainingWork(plan, kind, f"the model for {name}", [name], is_command)
        for name, kind in study.own_models.items()
        if isinstance(kind, BackboneKind)
    ]
    unsized = []
    for model in models:
        steps += (own := list(model.steps(drawn)))
        unsized += [model.kind.backbone] * (any(s.flops for s in own) and model.size is None)
    is_local = any(step.flops for step in steps)
    if study.follow_up_writer or study.masked_model:
        why = "since a model writes them"
        steps.append(BuildStep("Making any edits that are not stored", None, why_unknown=why))
    speed = worker_speed(is_command=is_command) if is_local else None
    return BuildEstimate([_LOADING] * is_local + steps, speed, unsized)


@dataclass
class _RemainingWork:
    """One model's share of a build."""

    plan: Plan
    kind: BackboneKind
    title: str
    conditions: Sequence[str]
    may_download: bool

    @cached_property
    def stored(self) -> StoredModel | None:
        study = self.plan.study
        return classifier_find(
            kind=self.kind, labels=study.labels, train=study.train, seed=study.file.seed
        )

    @cached_property
    def outputs(self) -> Mapping[int, int] | None:
        """The stored outputs by row, or None if some are still to be predicted."""
        if self.stored is None:
            return None
        study = self.plan.study
        examples = [item.example() for item in study.items]
        outputs: Sequence[int | None] | None
        if isinstance(self.kind, LLM):
            answers = answers_find(self.stored, [example.texts for example in examples])
            outputs = [answer.output for answer in answers] if answers else None
        else:
            corpus = corpus_digest(examples, study.labels)
            found = Predictions.objects.filter(classifier=self.stored, corpus__digest=corpus)
            outputs = found.values_list("outputs", flat=True).first()
        if outputs is None:
            return None
        return {
            e.row: output for e, output in zip(examples, outputs, strict=True) if output is not None
        }

    @cached_property
    def size(self) -> NetworkSize | None:
        if isinstance(self.kind, MRD) and not self.kind.is_pretrained:
            return GRU_SIZE
        size = stored_size(self.stored) if self.stored else None
        return size or backbone_size(self.kind.backbone, may_download=self.may_download)

    @property
    def costs(self) -> CostModel:
        return CostModel(self.kind, self.size or BERT_BASE)

    @property
    def is_at_endpoint(self) -> bool:
        return isinstance(self.kind, LLM) and self.kind.endpoint

    def steps(self, drawn: DrawnItems) -> Iterator[BuildStep]:
        if self.kind.trains and self.stored is None:
            yield BuildStep(f"Training {self.title}", self.costs.training(self._train))
        if self.outputs is None:
            yield self._predicting()
        for method in self.plan.methods(drawn, self.conditions):
            inputs = self._unexplained(method, drawn)
            if inputs and not (self.is_at_endpoint and method.most_runs(inputs[0]) == 0):
                yield self._explaining(method, inputs)
        if not self.is_at_endpoint and (inputs := self._unmeasured(drawn)):
            flops = FAITHFULNESS_PASSES * self.costs.predicting(inputs)
            jobs = math.ceil(len(inputs) / FAITHFULNESS_ITEMS_PER_JOB)
            yield BuildStep("Measuring the faithfulness of your explanations", flops, jobs)

    @property
    def _train(self) -> list[Texts]:
        return [example.texts for example in self.plan.study.train]

    def _predicting(self) -> BuildStep:
        inputs = [item.texts + item.options for item in self.plan.study.items]
        title, jobs = f"Predicting {len(inputs):,} rows", 1
        if self.kind is not self.plan.study.model:
            title += f" with {self.title}"
        if self.is_at_endpoint:
            return BuildStep(title, None, why_unknown=_AT_ENDPOINT)
        if isinstance(self.kind, LLM):
            inputs += inputs[: self.kind.order_rows]
            jobs = math.ceil(len(inputs) / ANSWERS_PER_JOB)
        return BuildStep(title, self.costs.predicting(inputs), jobs)

    def _explaining(self, method: Method, inputs: Sequence[Texts]) -> BuildStep:
        jobs = math.ceil(len(inputs) / method.items_per_job)
        step = BuildStep(f"Explaining with {method.name}", None, jobs, why_unknown=_AT_ENDPOINT)
        if self.is_at_endpoint:
            return step
        why = "since it is a plug-in" if isinstance(method, Plugin) else "since the model writes it"
        return replace(
            step, flops=self.costs.explaining(method, inputs, self._train), why_unknown=why
        )

    def _unexplained(self, method: Method, drawn: DrawnItems) -> list[Texts]:
        examples = [item.example() for item in explained_items(self.plan, drawn)]
        if self.stored is None or self.outputs is None:
            return [example.texts for example in examples]
        targets = {} if method.has_own_outputs else self.outputs
        keys = {
            explanation_key(self.stored, method, e.texts, targets.get(e.row, 0)): e.texts
            for e in examples
        }
        stored = Explanation.objects.only("key").in_bulk(keys, field_name="key")
        return [texts for key, texts in keys.items() if key not in stored]

    def _unmeasured(self, drawn: DrawnItems) -> list[Texts]:
        """Return an input for each of the researcher's own explanations that is to be measured."""
        plan, outputs = self.plan, self.outputs or {}
        marked = [
            each
            for name in self.conditions
            if name in plan.study.supplied and not plan.study.supplied[name].outputs
            for each in marked_words(
                plan, measured_items(plan, drawn), name, ModelResults(outputs)
            ).values()
        ]
        if self.stored is None or self.outputs is None:
            return [each.item.texts for each in marked]
        keys = {
            faithfulness_key(
                self.stored, each, outputs.get(each.item.row, 0), plan.study.file.seed
            ): each.item.texts
            for each in marked
        }
        stored = StoredFaithfulness.objects.only("key").in_bulk(keys, field_name="key")
        return [texts for key, texts in keys.items() if key not in stored]
