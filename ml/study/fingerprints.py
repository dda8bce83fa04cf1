"""The fingerprint by which a study that was built before is recognised.

An open study must keep its fingerprint in every later release. So the parts that format 1 had are
listed here by name, and any later key counts only where it is used.
"""

from collections.abc import Sequence
from typing import Any

from ..explain.base import Method
from ..hashing import digest
from .conditions import ConditionSettings
from .loading import LoadedStudy
from .supplied import SuppliedCondition

_TABLES_ABOUT_PEOPLE = {
    *("pages", "phrases", "practice", "checks", "recruiting", "simulated", "analysis")
}
_EDIT_KEYS = {"balance", "mark", "ask_before"}
_DESIGN_KEYS = {"protocol", "questions", "conditions", "items", "annotators", "show_labels"}
_CONDITION_KEYS = {"method", "show_output", "description"}


def study_fingerprint(study: LoadedStudy, methods: Sequence[Method]) -> str:
    """Return a digest that is equal for studies which show the same, wherever their files lie."""
    file, design = study.file, study.file.design
    design_keys = design.model_dump(exclude_defaults=True) | design.model_dump(include=_DESIGN_KEYS)
    rows = [
        [(row.row, row.texts, row.label, row.output, row.rationale) for row in study.train],
        [(row.row, row.texts, row.label, row.output, row.rationale) for row in study.items],
    ]
    return digest(
        file.model_dump(include={"slug", "title", "seed"})
        | {"design": design_keys}
        | file.model_dump(include=_TABLES_ABOUT_PEOPLE, exclude_defaults=True),
        study.model.identity(),
        {name: kind.identity() for name, kind in study.own_models.items()},
        [(method.name, method.significant_values()) for method in methods],
        study.labels.pairs(),
        rows,
        *(
            (name, _condition_keys(own), study.supplied.get(name, SuppliedCondition()).digest())
            for name, own in sorted(file.conditions.items())
        ),
        *((edit.of, edit.texts, edit.label, edit.output) for edit in study.edits),
        *filter(None, [study.substitution_settings(), _item_details(study)]),
    )


def _condition_keys(settings: ConditionSettings) -> dict[str, Any]:
    """Return a condition's settings for the fingerprint, without file names.

    Files are fingerprinted by their contents instead.
    """
    paths: Any = {"file": True, "show": {"__all__": {"file"}}}
    later = settings.model_dump(exclude=paths, exclude_defaults=True)
    return later | settings.model_dump(include=_CONDITION_KEYS)


def _item_details(study: LoadedStudy) -> dict[str, Any]:
    edits = study.file.edits
    details = {
        "edits": edits and edits.model_dump(include=_EDIT_KEYS, exclude_defaults=True),
        "words": [item.word for item in study.items if item.word is not None],
        "headings": study.file.items.headings,
        "options": [item.options for item in study.items if item.options],
        "roles": [item.role for item in study.items if item.role],
        "confidences": study.confidences,
    }
    return {name: value for name, value in details.items() if value}
