"""A study's plan: its conditions, its protocol and its methods, checked before any model runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..conditions import BASELINES
from ..data.examples import Example, seen_in
from ..errors import InputError, errors_about, quoted
from ..explain.base import Method
from ..explain.given import ExplanationFile
from ..explain.plugins import Plugin
from ..explain.registry import built_in_methods
from ..models.base import Ability, ModelKind
from ..models.external import External
from .conditions import Condition, built_in_conditions
from .drawing import draw_items
from .fingerprints import study_fingerprint
from .items import StudyItem
from .loading import LoadedStudy
from .protocols.base import DrawnItems, PlannedSeat, Protocol
from .sampling import random_sample
from .sizes import check_size
from .supplied import SuppliedCondition
from .usable_rows import usable_rows


@dataclass(frozen=True)
class Plan:
    study: LoadedStudy
    protocol: Protocol
    conditions: dict[str, Condition]
    provisional: DrawnItems
    """The items as they are drawn without the model's outputs, which shows that there are enough.

    A build draws again after predicting. Only a balanced sample, or a choice of edits, differs.
    """

    @cached_property
    def seats(self) -> list[PlannedSeat]:
        return self.protocol.seats(self.protocol.annotators)

    def methods(self, drawn: DrawnItems, conditions: Iterable[str] | None = None) -> list[Method]:
        """Return the methods that these conditions need, or that all of them do."""
        names = self.conditions if conditions is None else conditions
        needed = {method for name in names for method in self.conditions[name].settings.methods}
        # Shown as an example on another item's page, one of these would give its gold label away.
        shown = [item.example() for item in drawn.shown]
        shown += [Example(edit.of, edit.texts, 0) for edit in drawn.edits.values()]
        withheld = [item.texts for item in seen_in(self.study.train, shown)]
        return [m.withholding(withheld) for name, m in self.study.methods.items() if name in needed]

    @property
    def reasoning_conditions(self) -> list[str]:
        """The conditions that are scored against the answers which the model gives by reasoning."""
        return [n for n, c in self.conditions.items() if _own_output_methods(self.study, c)]

    @property
    def needing_probabilities(self) -> list[str]:
        """The conditions that show the model's confidence, or a method that varies its input."""
        return [
            name
            for name, condition in self.conditions.items()
            if (condition.settings.shows_confidence and not self.study.supplied[name].confidences)
            or any(
                self.study.methods[method].needs is Ability.PREDICTIONS
                for method in condition.settings.methods
            )
        ]

    def fingerprint(self) -> str:
        return study_fingerprint(self.study, self.methods(self.provisional))

    def format1_fingerprint(self) -> str:
        """Return the fingerprint that format 1, with its own defaults, gave this study's file."""
        study = replace(
            self.study,
            model=self.study.model.as_in_format1(),
            own_models={n: kind.as_in_format1() for n, kind in self.study.own_models.items()},
            methods={n: method.as_in_format1() for n, method in self.study.methods.items()},
        )
        return replace(self, study=study).fingerprint()

    def rows_to_edit(self) -> Sequence[StudyItem]:
        """Return the rows for a model to edit: enough to balance if a tenth can change."""
        rows, file = self.study.items, self.study.file
        if file.design.sampling == "balanced" or file.items.has_roles:
            return rows
        wanted = max(100, 5 * self.protocol.pool)
        if self.study.follow_up_writer and not self.protocol.edits.balance:
            # Writing is slow or paid for, and the spare rows only replace those that fail.
            wanted = 2 * self.protocol.pool
        count = min(len(rows), wanted + file.practice_count)
        named = self.provisional.practice if isinstance(file.practice.items, list) else []
        return list(dict.fromkeys(random_sample(rows, count, file.seed) + named))


def make_plan(study: LoadedStudy) -> Plan:
    """Return the study's plan, after every check that does not need to run the model."""
    with errors_about(study.path):
        conditions = _conditions(study)
        protocol = study.file.make_protocol(list(conditions))
        protocol.check(conditions)
        check_size(protocol)
        study.file.analysis.check(study.file, protocol)
        study.file.analysis.check_looks(protocol.annotators)
        if protocol.pool > len(study.items):
            usable = usable_rows(study) or f"[items] has {len(study.items):,} rows"
            raise InputError(
                f"{protocol.pool_key}: {protocol.pool} asked for, but {usable}. Lower it, or add "
                "more."
            )
        middles = {f"conditions.{name}": each.settings.middle for name, each in conditions.items()}
        for table, page in ({"pages": study.file.pages.middle} | middles).items():
            if page and protocol.trials < 2:
                raise InputError(f"{table}.middle: with one item, there is no halfway point.")
        for name, condition in conditions.items():
            _check_has_one_output(study, name, condition)
            _check_has_signs(study, name, condition)
            if condition.settings.shows_confidence:
                _check_has_confidence(study, name, condition)
    return Plan(study, protocol, conditions, draw_items(study, protocol))


def missing_ability(condition: Condition, model: ModelKind) -> Ability | None:
    """Return what the model would need in order to supply this condition, if anything."""
    needs = (built_in_methods().get(method, Plugin).needs for method in condition.settings.methods)
    return next((each for each in needs if each and each not in model.abilities), None)


def _conditions(study: LoadedStudy) -> dict[str, Condition]:
    """Return the conditions asked for, or else the file's own and every usable built-in one."""
    file, known = study.file, study.file.known_conditions()
    lacks = {n: missing_ability(c, study.own_models.get(n, study.model)) for n, c in known.items()}
    possible = [name for name in built_in_conditions() if not lacks[name]]
    own = {name.lower() for name in file.conditions}
    unasked = {*own, *BASELINES, *study.model.slow_methods}
    usual = [name for name in possible if name not in unasked]
    asked = file.design.conditions or [*usual, *file.conditions]
    for name in asked:
        if ability := lacks[name]:
            raise InputError(
                f"design.conditions: {name!r} needs {ability.value}. "
                f"A model of kind {study.model.kind!r} can supply {quoted(possible)}."
            )
    return {name: known[name] for name in asked}


def _own_output_methods(study: LoadedStudy, condition: Condition) -> list[str]:
    return [name for name in condition.settings.methods if study.methods[name].has_own_outputs]


def _check_has_one_output(study: LoadedStudy, name: str, condition: Condition) -> None:
    settings = condition.settings
    has_more = len(settings.methods) > 1 or settings.shows_confidence or settings.files
    if (own := _own_output_methods(study, condition)) and has_more:
        raise InputError(
            f"conditions.{name}.show: {own[0]!r} reaches an answer of its own, but the confidence "
            "and other explanations are about the answer that the model gives at once. Show them "
            "in another condition."
        )


def _check_has_signs(study: LoadedStudy, name: str, condition: Condition) -> None:
    """Refuse to divide unsigned scores by class, before any explanation is made."""
    settings, supplied = condition.settings, study.supplied.get(name, SuppliedCondition())
    for position, entry in enumerate(settings.entries):
        source = study.methods[entry.method] if entry.method else supplied.sources.get(position)
        is_unsigned = isinstance(source, Method | ExplanationFile) and source.is_unsigned
        if is_unsigned and (entry.only_output or settings.colour == "class"):
            key = "only_output" if entry.only_output else "colour"
            other = f", or set explain.{entry.method}.signed = true" * bool(entry.method)
            raise InputError(
                f"conditions.{name}: {key} needs scores for or against a class, but those of "
                f"{entry.method or entry.file!r} say only how much a word mattered. Leave the key "
                f"out{other}."
            )


def _check_has_confidence(study: LoadedStudy, name: str, condition: Condition) -> None:
    if study.supplied[name].confidences:
        return
    if condition.settings.output is not None:
        raise InputError(
            f"conditions.{name}: shows the confidence of a model of its own. Name that column in "
            f"conditions.{name}.confidence."
        )
    if isinstance(study.model, External) and not study.confidences:
        raise InputError(
            f"conditions.{name}: shows the model's confidence, but nothing gives it. Name its "
            "column in items.confidence."
        )
