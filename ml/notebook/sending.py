"""Uploading a study to a server, and waiting for its build."""

import re
import time
import tomllib
from hashlib import sha256
from typing import Any

from ..errors import InputError, suggestion
from .client import ApiClient
from .memory import StudyFiles
from .notes import log_notes

_POLL_SECONDS = 0.5
_FIXED_STATES = ("open", "paused", "closed", "imported")


def study_send(api: ApiClient, project: str, files: StudyFiles, *, replace: bool) -> str:
    """Build the study in a project, and return its slug there. Sending it twice makes one study."""
    if project not in (known := [each["slug"] for each in api.json("GET", "projects")]):
        hint = suggestion(project, known) if known else "Create one with create_project."
        raise InputError(f"You are in no project {project!r}. {hint}")
    wanted = files.document["slug"]
    # All of a project's studies share its uploads, so each name has a digest of the contents.
    names = {n: f"{wanted}.{sha256(each).hexdigest()[:10]}.{n}" for n, each in files.data.items()}
    files = files.renamed(names)
    study, document = _earlier(api, project, wanted)
    if study:
        files = StudyFiles(files.document | {"slug": study["slug"]}, files.data)
    differs = document != files.document
    if study and (differs or study["is_outdated"]):
        _check_replaceable(study, replace)
    if not study or study["state"] not in _FIXED_STATES:
        # Someone may have deleted or replaced an upload. The server ignores one that it has.
        for name, content in files.data.items():
            upload = {"files": {"file": (name, content)}, "data": {"replace": replace}}
            api.json("POST", "projects", project, "files", **upload)
    if differs:
        body = {"study": files.text()}
        if study:
            study = api.json("PUT", "studies", study["slug"], "file", json=body)
        else:
            study = api.json("POST", "projects", project, "studies", json=body)
    assert study
    if (slug := study["slug"]) != wanted:
        log_notes([f"the slug {wanted!r} is taken on this server, so the study is {slug!r}."])
    if study["state"] in ("draft", "failed", "building") or study["is_outdated"]:
        _build(api, slug)
    return slug


def _earlier(api: ApiClient, project: str, slug: str) -> tuple[dict[str, Any] | None, Any]:
    """Return the project's study of this slug and its file. The server may have numbered it."""
    studies = api.json("GET", "projects", project, "studies")
    # A study with the same data and a higher number is a colleague's copy.
    for study in sorted(studies, key=lambda s: (s["slug"] != slug, len(s["slug"]), s["slug"])):
        if re.fullmatch(rf"{slug}|{slug[:72]}-\d+", study["slug"]):
            document = tomllib.loads(api.json("GET", "studies", study["slug"], "file")["study"])
            items_file = document.get("items", {}).get("file", "")
            if study["slug"] == slug or items_file.startswith(f"{slug}."):
                return study, document
    return None, None


def _check_replaceable(study: dict[str, Any], replace: bool) -> None:
    differs = f"The project has a study {study['slug']!r} that differs from this one"
    if study["state"] in _FIXED_STATES:
        raise InputError(f"{differs}. It is {study['state']}, and cannot change. Use another slug.")
    if not replace:
        raise InputError(f"{differs}. To overwrite it, pass replace=True. Or use another slug.")


def _build(api: ApiClient, slug: str) -> None:
    study = api.json("POST", "studies", slug, "build")
    while study["state"] == "building":
        time.sleep(_POLL_SECONDS)
        study = api.json("GET", "studies", slug)
    if study["state"] in ("draft", "failed"):
        cause = study["work"] and study["work"]["error"]
        raise InputError(f"The server did not build {slug!r}. {cause or 'It was cancelled.'}")
    log_notes(study["cautions"])
