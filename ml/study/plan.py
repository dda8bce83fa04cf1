"""What a study will show, and to whom."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from ..data.examples import Example, seen_in
from ..data.words import text_key
from ..errors import InputError, quoted
from ..explain.base import Method
from ..explain.plugins import Plugin
from ..explain.registry import METHODS
from ..hashing import digest
from ..models.base import Ability, ModelKind
from .conditions import CONDITIONS, Condition
from .loading import LoadedStudy, about
from .protocols import PROTOCOLS
from .protocols.base import PlannedSeat
from .sampling import balanced_sample, random_sample

_ABOUT_PEOPLE = {"pages", "phrases", "practice", "checks", "recruiting"}
_ALWAYS = {"protocol", "questions", "conditions", "items", "annotators", "show_labels"}


@dataclass(frozen=True)
class Plan:
    study: LoadedStudy
    conditions: dict[str, Condition]
    methods: list[Method]
    """Those that the conditions need, each once."""
    items: list[Example]
    practice: list[Example]
    """Shown with their answers, so none has the text of one of `items`."""
    seats: list[PlannedSeat]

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
        )


def make_plan(study: LoadedStudy, outputs: Mapping[int, int] | None = None) -> Plan:
    """`outputs` are the model's, by row. Without them, a balanced sample is a random one."""
    design, seed = study.file.design, study.file.seed
    for given in study.given.values():
        given.check_outputs(outputs or {}, study.labels, "the model says")
    with about(study.path):
        conditions = _conditions(study)
        if design.items > len(study.items):
            raise InputError(
                f"design.items: {design.items} asked for, but [items] has {len(study.items)} rows."
            )
        items, practice = _items_and_practice(study, outputs)
    needed = {condition.method for condition in conditions.values()}
    lay_out = PROTOCOLS[design.protocol]
    # Shown as an example on another item's page, one of these would give its gold label away.
    trained_on = [item.texts for item in seen_in(study.train, items + practice)]
    return Plan(
        study=study,
        conditions=conditions,
        methods=[m.withholding(trained_on) for name, m in study.methods.items() if name in needed],
        items=items,
        practice=practice,
        seats=lay_out(design.questions, list(conditions), design.items, design.annotators, seed),
    )


def _items_and_practice(
    study: LoadedStudy, outputs: Mapping[int, int] | None
) -> tuple[list[Example], list[Example]]:
    asked, count, seed = study.file.practice.items, study.file.design.items, study.file.seed

    def unlike(examples: Sequence[Example]) -> list[Example]:
        taken = {text_key(example.texts) for example in examples}
        return [row for row in study.items if text_key(row.texts) not in taken]

    def draw(rows: Sequence[Example]) -> list[Example]:
        if study.file.design.sampling == "balanced" and outputs is not None:
            return balanced_sample(rows, count, seed, outputs, study.labels)
        return random_sample(rows, count, seed)

    if isinstance(asked, int):
        items = draw(study.items)
        if asked > len(spare := unlike(items)):
            raise InputError(
                f"practice.items: {asked} asked for, but only {len(spare)} rows of [items] are "
                "left beside the study's own."
            )
        return items, random_sample(spare, asked, seed)
    by_row = {example.row: example for example in study.items}
    if missing := [row for row in asked if row not in by_row]:
        raise InputError(f"practice.items: [items] has no row {missing[0]}.")
    practice = [by_row[row] for row in asked]
    if count > len(spare := unlike(practice)):
        raise InputError(
            f"design.items: {count} asked for, but only {len(spare)} rows of [items] are left "
            "beside practice.items."
        )
    return draw(spare), practice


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
