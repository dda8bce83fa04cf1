"""A study in one ZIP file, for reviewers and for other installations.

record.json holds the study's data. The other files are derived from it, for people to read.
"""

import csv
import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from pydantic import TypeAdapter, ValidationError

from ..data.words import split_words
from ..errors import InputError, quoted
from ..pages.questions.base import MOMENTS
from ..stats.looks import DECISIONS
from ..stats.rationale_agreement import AGREEMENT_MEASURES
from ..study.fieldwork import RULES
from ..versions import versions
from .files import record_files
from .format1 import upgraded_record
from .record import DecisionRecord, Record

FORMAT = 2
MAX_BUNDLE_BYTES = 500 * 2**20
"""The maximum size of a bundle in bytes, packed or unpacked."""

_RECORD = TypeAdapter(Record)
_VERIFIED_TABLES = ("scores.csv", "comparisons.csv", "reliance.csv", "preferences.csv")
_README = """\
# A secondguess study

| File | What it holds |
|---|---|
| `study.toml` | The study file, with its defaults filled in |
| `seen/` | For each condition, a page with its instructions and every item as people saw it |
| `results/` | The answers under pseudonyms, the tables, a methods paragraph and any prompts |
| `record.json` | All of the above as data |
| `manifest.json` | Software versions, and SHA-256 hashes of the data, the models and these files |

To compute the tables afresh from the answers, and to browse them:

    secondguess study import BUNDLE.zip
"""


def bundle_bytes(record: Record, seen: Mapping[str, str]) -> bytes:
    """Return the study's bundle as a ZIP file. `seen` has a page of HTML for each condition."""
    record = replace(record, decisions=_for_reviewers(record.decisions))
    files = {
        "README.md": _README.encode(),
        "record.json": _RECORD.dump_json(record, warnings=False),
    }
    for name, content in record_files(record).items():
        if not name.endswith((".xlsx", ".pdf", ".png")):
            files[name if name == "study.toml" else f"results/{name}"] = content()
    files |= {f"seen/{condition}.html": page.encode() for condition, page in seen.items()}
    manifest = {
        "format": FORMAT,
        "slug": record.setup.slug,
        "built_with": record.setup.versions,
        "scored_with": versions(),
        "hashes": record.setup.hashes,
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    files["manifest.json"] = json.dumps(manifest, indent=2).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            # Members have no timestamp, so that the same study gives the same bytes.
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _for_reviewers(decisions: Sequence[DecisionRecord]) -> list[DecisionRecord]:
    """Remove who decided, which would name the authors, and the reasons that were taken back."""
    standing = {decision.annotator: at for at, decision in enumerate(decisions)}
    return [
        each
        if each.by == RULES
        else each._replace(by="a researcher", reason=each.reason * (standing[each.annotator] == at))
        for at, each in enumerate(decisions)
    ]


def bundle_record(data: bytes) -> Record:
    """Return the record of a bundle that has been checked before."""
    return _record(*_unpacked(data))


def bundle_checked(data: bytes) -> tuple[Record, list[str]]:
    """Return the record, and the names of the bundle's tables that differ when recomputed."""
    files, version = _unpacked(data)
    record = _record(files, version)
    recomputed = record_files(record)
    return record, [
        f"results/{name}"
        for name in _VERIFIED_TABLES
        if name in recomputed
        and not _tables_match(files.get(f"results/{name}", b""), recomputed[name]())
    ]


def _unpacked(data: bytes) -> tuple[dict[str, bytes], int]:
    """Return the files that the manifest lists, and the bundle's format."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BUNDLE_BYTES:
                raise InputError(f"unpacks to more than {MAX_BUNDLE_BYTES // 2**20} MB.")
            # Unpacking and packing again often adds a folder on top.
            names = [n for n in archive.namelist() if n.rpartition("/")[2] == "manifest.json"]
            if not names:
                raise InputError("has no manifest.json, so it is not a bundle.")
            top = min(names, key=len).removesuffix("manifest.json")

            def read(name: str) -> bytes:
                if top + name not in archive.namelist():
                    raise InputError(f"lacks {quoted([name])}, which its manifest lists.")
                with archive.open(top + name) as member:
                    return member.read(archive.getinfo(top + name).file_size + 1)

            hashes, version = _manifest(read("manifest.json"))
            files = {name: read(name) for name in hashes}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise InputError("is not a whole ZIP file that can be read.") from None
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != hashes[name]:
            raise InputError(f"{quoted([name])} has changed since the bundle was made.")
    return files, version


def _manifest(text: bytes) -> tuple[dict[str, str], int]:
    try:
        manifest = json.loads(text)
        if manifest["format"] > FORMAT:
            raise InputError(
                f"has format {manifest['format']}, and this secondguess reads up to {FORMAT}. "
                "Upgrade it."
            )
        hashes = {"record.json": manifest["files"]["record.json"], **manifest["files"]}
        return hashes, manifest["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("manifest.json is not a bundle's.") from None


def _upgraded(text: bytes) -> bytes:
    try:
        return json.dumps(upgraded_record(json.loads(text))).encode()
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError("record.json is not a study's record in format 1.") from None


def _record(files: Mapping[str, bytes], version: int) -> Record:
    text = files["record.json"] if version > 1 else _upgraded(files["record.json"])
    try:
        record = _RECORD.validate_json(text)
        setup, conditions = record.setup, set(record.setup.conditions)
        questions, known = set(setup.file.design.asked), set(setup.file.known_conditions())
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"record.json, {place or 'as a whole'}: {first['msg']}.") from None
    rows, people = {item.row for item in setup.scored_items}, {p.annotator for p in record.people}
    cells = set(setup.cells)
    extras = {extra.name: extra for extra in setup.shared_extras(*MOMENTS)}
    is_pointing = setup.file.points_at_a_word
    faults = {
        "has no items or questionnaires": not (rows and cells),
        "has an unknown condition": not conditions | set(setup.own_models) <= known,
        "has an unknown question": not {question for question, _ in cells} <= questions,
        "has conditions that its study file lacks": conditions
        != set(setup.file.design.conditions or conditions),
        "lacks a card": any(set(item.cards) != conditions for item in setup.items),
        "has an item without the study's number of texts": any(
            len(each.texts) != len(setup.file.items.text_columns)
            for item in setup.items
            for each in (item, item.original or item)
        ),
        "has an item without the study's number of options": any(
            len(item.options) != len(setup.file.items.options or ())
            or len(item.options) not in (0, len(setup.label_names))
            for item in setup.items
        ),
        "has edited items among unedited ones": len(
            {item.original is None for item in setup.scored_items}
        )
        > 1,
        "lacks items to learn from": not setup.protocol.explains_items
        and not any(item.is_learning for item in setup.items),
        "has an answer that its extra question cannot have": any(
            name not in extras or not extras[name].is_answer(answer)
            for page in record.extra_answers
            for name, answer in page.answers.items()
        ),
        "has an extra answer by no one or in no questionnaire": any(
            page.annotator not in people or (page.item is None) != extras[name].is_about_person
            for page in record.extra_answers
            for name in page.answers.keys() & extras.keys()
        ),
        "has a pseudonym that is not one": not all(p.isascii() and p.isalnum() for p in people),
        "has an answer to no item, by no one or in no questionnaire": any(
            r.item not in rows or r.annotator not in people or r[2:4] not in cells
            for r in record.responses
        ),
        "has a choice between conditions that it lacks": any(
            not {r.left, r.right} <= conditions for r in record.responses if r.left or r.right
        ),
        "has an item that lacks its model's output": setup.file.has_model
        and any(
            None in (item.model_output, *(card.model_output for card in item.cards.values()))
            for item in setup.items
        ),
        "points at a word that its item lacks": any(
            item.word not in (range(len(split_words(item.texts))) if is_pointing else [None])
            for item in setup.items
        ),
        "lacks a measure of faithfulness": any(
            sorted(row.measure for row in setup.faithfulness if row.condition == name)
            != ["comprehensiveness", "sufficiency"]
            for name in conditions
            if any(row.condition == name for row in setup.faithfulness)
        ),
        "has figures of a condition that it lacks": any(
            row.condition not in conditions
            for rows in (setup.faithfulness, setup.rationale_agreement)
            for row in rows
        ),
        "has an unknown measure of agreement": any(
            row.measure not in AGREEMENT_MEASURES for row in setup.rationale_agreement
        ),
        "has looks that are out of order": setup.planned < 1
        or [look.number for look in record.looks] != [*range(1, len(record.looks) + 1)]
        or any(a >= b for a, b in pairwise([0, *(look.annotators for look in record.looks)])),
        "has a look with an unknown decision": any(
            test.decision not in DECISIONS for look in record.looks for test in look.tests
        ),
        "has a null in its study file": _has_null(setup.document),
        "has a title with a NUL in it": "\0" in setup.file.title,
    }
    if found := [fault for fault, is_there in faults.items() if is_there]:
        raise InputError(f"record.json {found[0]}.")
    setup.protocol.check({name: setup.file.known_conditions()[name] for name in setup.conditions})
    for settings in (setup.file.analysis, *(each.settings for each in setup.amendments)):
        settings.check(setup.file, setup.protocol)
    return record


def _has_null(value: object) -> bool:
    members = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    return value is None or any(map(_has_null, members))


def _tables_match(theirs: bytes, ours: bytes) -> bool:
    """Return whether two CSV tables match in the columns that both have.

    Numbers are compared with a tolerance, since another SciPy may differ in the last digits.
    """

    def same(a: str, b: str) -> bool:
        try:
            return a == b or math.isclose(float(a), float(b), rel_tol=1e-9, abs_tol=1e-12)
        except (TypeError, ValueError):
            return False

    try:
        old, new = (list(csv.DictReader(io.StringIO(table.decode()))) for table in (theirs, ours))
    except (csv.Error, UnicodeDecodeError):
        return False
    return len(old) == len(new) and all(
        (shared := a.keys() & b.keys()) and all(same(a[name], b[name]) for name in shared)
        for a, b in zip(old, new, strict=True)
    )
