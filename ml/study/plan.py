"""What a study will show, and to whom."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from ..conditions import CONDITIONS, Condition
from ..data.examples import Example, seen_in
from ..data.words import text_key
from ..errors import InputError, about, quoted
from ..explain.base import Method
from ..explain.plugins import Plugin
from ..explain.registry import METHODS
from ..hashing import digest
from ..models.base import Ability, ModelKind
from .edits import Edit, by_original
from .loading import LoadedStudy
from .protocols.base import Drawn, Material, PlannedSeat, Protocol
from .sampling import random_sample
from .workload import Workload, mean_words, workload_of

_ABOUT_PEOPLE = {"pages", "phrases", "practice", "checks", "recruiting", "simulated"}
_ALWAYS = {"protocol", "questions", "conditions", "items", "annotators", "show_labels"}


@dataclass(frozen=True)
class Plan:
    study: LoadedStudy
    protocol: Protocol
    conditions: dict[str, Condition]
    methods: list[Method]
    """Those that the conditions need, each once."""
    items: list[Example]
    learning: list[Example]
    practice: list[Example]
    """Both are shown with their answers, so none has the text of one of `items`."""
    edits: dict[int, Edit]
    """By row, the copy that is judged in place of an item."""

    @cached_property
    def seats(self) -> list[PlannedSeat]:
        return self.protocol.seats(self.protocol.annotators)

    @property
    def shown(self) -> list[Example]:
        return self.items + self.learning + self.practice

    @property
    def explained(self) -> list[Example]:
        return self.shown if self.protocol.explains_items else self.learning

    @property
    def workload(self) -> Workload:
        words = mean_words([item.texts for item in self.shown])
        return workload_of(self.protocol, len(self.practice), words)

    def methods_for(self, conditions: Sequence[str]) -> list[Method]:
        needed = {self.conditions[name].method for name in conditions}
        return [method for method in self.methods if method.name in needed]

    def given_digest(self, condition: str) -> str | None:
        given = self.study.given.get(condition)
        return digest(given.explanations, given.outputs) if given else None

    def fingerprint(self) -> str:
        """Equal for plans that would show the same things, wherever their files lie."""
        study = self.study
        # A key that is left at its default does not count, so that a study which was built
        # before the key existed is still recognised.
        design = study.file.design
        return digest(
            study.file.model_dump(include={"slug", "title", "seed"})
            | {
                "design": design.model_dump(exclude_defaults=True)
                | design.model_dump(include=_ALWAYS)
            }
            | study.file.model_dump(include=_ABOUT_PEOPLE, exclude_defaults=True),
            study.model.identity(),
            {name: kind.identity() for name, kind in study.own_models.items()},
            [(method.name, method.model_dump()) for method in self.methods],
            study.labels.pairs(),
            [[astuple(example) for example in examples] for examples in (study.train, study.items)],
            *(
                (name, own.model_dump(exclude={"file"}), self.given_digest(name))
                for name, own in sorted(study.file.conditions.items())
            ),
            *map(astuple, study.edits),
            *([substitution] if (substitution := self.substitution()) else []),
        )

    def substitution(self) -> dict[str, object]:
        """What decides a language model's edits, if it is to make any."""
        kind, source = self.study.masked_model, self.study.file.edit_source
        if kind is None or source is None:
            return {}
        return kind.identity() | source.model_dump(include={"words", "tries"})

    def to_edit(self) -> list[Example]:
        """The rows of which it makes them: enough to balance if one in ten can change."""
        rows, file = self.study.items, self.study.file
        if file.design.sampling == "balanced":
            return rows
        count = min(len(rows), max(100, 5 * self.protocol.pool) + file.practice_count)
        named = self.practice if isinstance(file.practice.items, list) else []
        return list(dict.fromkeys(random_sample(rows, count, file.seed) + named))


def make_plan(
    study: LoadedStudy,
    outputs: Mapping[int, int] | None = None,
    edits: Sequence[Edit] | None = None,
) -> Plan:
    """`outputs` are the model's, by row, and `edits` have theirs.

    Without them, a sample that is to be balanced is a random one.
    """
    for given in study.given.values():
        given.check_outputs(outputs or {}, study.labels, "the model says")
    with about(study.path):
        conditions = _conditions(study)
        protocol = study.file.design.laid_out(list(conditions), study.file.seed)
        protocol.check(conditions)
        if protocol.pool > len(study.items):
            raise InputError(
                f"{protocol.pool_key}: {protocol.pool} asked for, but [items] has "
                f"{len(study.items)} {'pairs' if study.edits else 'rows'}. Lower it, or add more."
            )
        material = Material(study.items, study.labels, outputs)
        if edits is not None:
            grouped = by_original(edits)
            rows = [row for row in study.items if row.row in grouped]
            material = replace(material, rows=rows, edits=grouped)
        drawn, practice = _drawn_and_practice(protocol, material, study.file.practice.items)
    chosen = drawn.edits | _practice_edits(practice, material)
    needed = {condition.method for condition in conditions.values()}
    # Shown as an example on another item's page, one of these would give its gold label away.
    shown = [*drawn.items, *drawn.learning, *practice]
    shown += [Example(edit.of, edit.texts, 0) for edit in chosen.values()]
    trained_on = [item.texts for item in seen_in(study.train, shown)]
    return Plan(
        study=study,
        protocol=protocol,
        conditions=conditions,
        methods=[m.withholding(trained_on) for name, m in study.methods.items() if name in needed],
        items=drawn.items,
        learning=drawn.learning,
        practice=practice,
        edits=chosen,
    )


def _drawn_and_practice(
    protocol: Protocol, material: Material, asked: int | list[int]
) -> tuple[Drawn, list[Example]]:
    def unlike(examples: Sequence[Example]) -> list[Example]:
        taken = {text_key(example.texts) for example in examples}
        return [row for row in material.rows if text_key(row.texts) not in taken]

    if isinstance(asked, int):
        drawn = protocol.draw(material)
        if asked > len(spare := unlike(drawn.items + drawn.learning)):
            raise InputError(
                f"practice.items: {asked} asked for, but only {len(spare)} rows of [items] are "
                "left beside the study's own."
            )
        return drawn, random_sample(spare, asked, protocol.seed)
    by_row = {example.row: example for example in material.rows}
    if missing := [row for row in asked if row not in by_row]:
        edited = " with an edit" * protocol.shows_edits
        raise InputError(f"practice.items: [items] has no row {missing[0]}{edited}.")
    practice = [by_row[row] for row in asked]
    if protocol.pool > len(spare := unlike(practice)):
        raise InputError(
            f"{protocol.pool_key}: {protocol.pool} asked for, but only {len(spare)} rows of "
            "[items] are left beside practice.items."
        )
    return protocol.draw(replace(material, rows=spare)), practice


def _practice_edits(practice: Sequence[Example], material: Material) -> dict[int, Edit]:
    """Where there is a choice, every other one changes the output."""
    if material.edits is None or material.outputs is None:
        return {}
    chosen = {}
    for number, item in enumerate(practice):
        edits, output = material.edits[item.row], material.outputs[item.row]
        wanted = [edit for edit in edits if (edit.output == output) == number % 2]
        chosen[item.row] = (wanted or edits)[0]
    return chosen


def lacking(condition: Condition, model: ModelKind) -> Ability | None:
    """What the model would need in order to supply this condition."""
    if condition.method is None:
        return None
    needs = METHODS.get(condition.method, Plugin).needs
    return None if needs in model.abilities else needs


def _conditions(study: LoadedStudy) -> dict[str, Condition]:
    """The conditions asked for, or else the file's own and all of ours that can be supplied."""
    file, known = study.file, study.file.known_conditions()
    lacks = {n: lacking(each, study.own_models.get(n, study.model)) for n, each in known.items()}
    possible = [name for name in CONDITIONS if not lacks[name]]
    own = {name.lower() for name in file.conditions}
    asked = file.design.conditions or [*(n for n in possible if n not in own), *file.conditions]
    for name in asked:
        if ability := lacks[name]:
            raise InputError(
                f"design.conditions: {name!r} needs {ability.value}. "
                f"A model of kind {study.model.kind!r} can supply {quoted(possible)}."
            )
    return {name: known[name] for name in asked}
