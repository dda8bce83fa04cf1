"""Items that are used as given: the roles in their file decide the design's numbers."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from .items import ROLES, StudyItem
from .protocols import PROTOCOLS
from .schema import StudyFile


def check_learning_rows(file: StudyFile, items: Sequence[StudyItem]) -> None:
    count = sum(item.role == "learn" for item in items)
    if count and "learning_items" not in PROTOCOLS[file.design.protocol].own_keys:
        raise InputError(
            f"[items] has {count} rows to learn from, but the protocol {file.design.protocol!r} "
            'has no learning. Set design.protocol to "learn_test".'
        )


def with_role_counts(
    document: dict[str, Any], file: StudyFile, items: Sequence[StudyItem], notes: list[str]
) -> dict[str, Any]:
    """Return the study file's values, with the counts that it leaves out taken from the roles."""
    rows = {role: [item.row for item in items if item.role == role] for role in ROLES}
    design, practice = dict(document.get("design", {})), dict(document.get("practice", {}))
    protocol = PROTOCOLS[file.design.protocol]
    _check_roles(items)
    if rows["practice"] and not file.design.asks_for_labels:
        raise InputError(
            f"items.role: {len(rows['practice'])} row(s) are for practice, which needs right "
            f"answers, but this study asks only for {file.design.asked[0]}."
        )
    if not rows["judge"]:
        raise InputError("items.role: no row has the role 'judge'.")
    if "pool" not in design:
        design.setdefault("items", len(rows["judge"]))
    used = {"judge": "pool" if "pool" in design else "items"}
    if "learning_items" in protocol.own_keys:
        if not rows["learn"]:
            raise InputError("items.role: no row has the role 'learn', which learn_test needs.")
        design.setdefault("learning_items", len(rows["learn"]))
        used["learn"] = "learning_items"
    for role, key in used.items():
        said = f"design.{key}: {design[key]} asked for"
        have = f"{len(rows[role])} row(s) have the role {role!r}"
        if design[key] > len(rows[role]):
            raise InputError(f"{said}, but only {have}. Leave the key out to use them all.")
        if design[key] < len(rows[role]):
            notes.append(f"{said}, and {have}, so a sample of them is used.")
    if rows["practice"]:
        asked = practice.get("items", rows["practice"])
        if asked != len(rows["practice"]) and (
            type(asked) is int or {*asked} != {*rows["practice"]}
        ):
            raise InputError(
                f"practice.items: differs from the {len(rows['practice'])} row(s) with the role "
                "'practice'. Leave the key out."
            )
        practice["items"] = asked if isinstance(asked, list) else rows["practice"]
    elif file.practice.feedback and not isinstance(file.practice.items, list):
        raise InputError("practice.feedback: no row has the role 'practice'.")
    return document | {"design": design, "practice": practice}


def _check_roles(items: Sequence[StudyItem]) -> None:
    """Check that every item has a role, and that none is both judged and shown with its answer."""
    firsts: dict[str, StudyItem] = {}
    for item in items:
        if item.role is None:
            raise InputError(f"{item.place}: has no role.")
        first = firsts.setdefault(item.key, item)
        if first.role != item.role and "judge" in (first.role, item.role):
            raise InputError(
                f"{item.place}: has the role {item.role!r}, but the same text has {first.role!r} "
                f"in {first.place}. That would give a judged item's answer away."
            )
