"""A lab's server and its studies, through the HTTP API."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from ..folders import writing_to
from .built import BuiltStudy
from .client import ApiClient
from .frames import plain
from .notes import log_notes

RoleName = Literal["viewer", "editor", "owner"]


class LabServer:
    """A secondguess server. The defaults are SECONDGUESS_SERVER and SECONDGUESS_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        url = url or os.environ.get("SECONDGUESS_SERVER", "")
        token = token or os.environ.get("SECONDGUESS_TOKEN", "")
        self._api = ApiClient(url.strip(), token.strip())

    def projects(self) -> pd.DataFrame:
        """Return the slug and the name of each of your projects."""
        return pd.DataFrame(self._api.json("GET", "projects"), columns=["slug", "name"])

    def create_project(self, name: str) -> str:
        """Create a project that you own, unless you are in one of this name. Return its slug."""
        for project in self._api.json("GET", "projects"):
            if project["name"] == name:
                return project["slug"]
        return self._api.json("POST", "projects", json={"name": name})["slug"]

    def studies(self, project: str) -> pd.DataFrame:
        """Return a row for each study in a project."""
        return pd.DataFrame(self._api.json("GET", "projects", project, "studies"))

    def study(self, slug: str) -> "RemoteStudy":
        """Return a study that is on the server already."""
        return RemoteStudy(self, self._api.json("GET", "studies", slug)["slug"])

    def members(self, project: str) -> pd.DataFrame:
        """Return the username and the role of each member of a project."""
        return pd.DataFrame(self._api.json("GET", "projects", project, "members"))

    def invite(self, project: str, role: RoleName = "editor") -> str:
        """Return a link with which one researcher can join a project. Only owners can invite."""
        body = {"role": role}
        return self._api.json("POST", "projects", project, "invitations", json=body)["link"]

    def set_role(self, project: str, username: str, role: RoleName) -> None:
        """Change a member's role. Only owners can."""
        self._api.json("PUT", "projects", project, "members", username, json={"role": role})

    def remove_member(self, project: str, username: str) -> None:
        """Remove a member from a project. Only owners can."""
        self._api.json("DELETE", "projects", project, "members", username)

    def __repr__(self) -> str:
        return f"<LabServer {self._api.url}>"


class RemoteStudy(BuiltStudy):
    """A study on a lab's server."""

    def __init__(self, server: LabServer, slug: str) -> None:
        self._server, self.slug = server, slug

    def seats(self) -> pd.DataFrame:
        return pd.DataFrame(self._call("GET", "seats")["cells"])

    def set_seats(self, each: int) -> pd.DataFrame:
        reply = self._call("PUT", "seats", json={"each": plain(each)})
        log_notes([reply["message"]])
        return pd.DataFrame(reply["cells"])

    def exclude(self, annotator: str, reason: str) -> bool:
        body = {"reason": reason}
        return self._call("PUT", "annotators", annotator, "exclusion", json=body)["changed"]

    def include(self, annotator: str) -> bool:
        return self._call("DELETE", "annotators", annotator, "exclusion")["changed"]

    def personal_links(self) -> pd.DataFrame:
        return pd.DataFrame(self._call("GET", "links"), columns=["id", "link"])

    def __repr__(self) -> str:
        return f"<RemoteStudy {self.slug!r} on {self._server._api.url}>"

    def _summary(self) -> dict[str, Any]:
        return self._call("GET")

    def _act(self, action: str) -> None:
        self._call("POST", action)

    def _issue_links(self, count: int | None, ids: list[str]) -> pd.DataFrame:
        reply = self._call("POST", "links", json={"ids": ids} if ids else {"count": count})
        log_notes(reply["warnings"])
        return pd.DataFrame(reply["links"], columns=["id", "link"])

    def _rehearse(self, gains: dict[str, float], annotators: int | None, seed: int) -> Self:
        body = {"gains": gains, "annotators": annotators, "seed": seed}
        return type(self)(self._server, self._call("POST", "rehearsals", json=body)["slug"])

    def _export(self, folder: Path) -> list[Path]:
        archive = zipfile.ZipFile(io.BytesIO(self._download("everything.zip")))
        with writing_to(folder):
            return [Path(archive.extract(name, folder)) for name in archive.namelist()]

    def _bundle(self) -> bytes:
        return self._download("bundle.zip")

    def _download(self, name: str) -> bytes:
        return self._server._api.request("GET", "studies", self.slug, "exports", name).content

    def _call(self, method: str, *path: str, **options: Any) -> Any:
        return self._server._api.json(method, "studies", self.slug, *path, **options)
