"""A study in this machine's database, which the commands build and run."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd

from .built import BuiltStudy
from .commands import run_command, run_on_study
from .memory import StudyFiles
from .serving import DEFAULT_ORIGIN, LocalServer, running_server, server_start


class LocalStudy(BuiltStudy):
    """A study that was built on this machine. `home` replaces SECONDGUESS_HOME."""

    def __init__(self, slug: str, *, home: str | os.PathLike[str] | None = None) -> None:
        self.slug = slug
        self._home = None if home is None else Path(home).expanduser().resolve()

    def serve(self, port: int | None = None) -> LocalServer:
        """Serve the studies of this machine in the background, by default on port 8000.

        With port 0, any free port is used. Calling this again returns the running server.
        """
        return server_start(self._home, port)

    def seats(self) -> pd.DataFrame:
        return pd.DataFrame(self._run("status")["cells"])

    def set_seats(self, each: int) -> pd.DataFrame:
        return pd.DataFrame(self._run("seats", f"--each={each}")["cells"])

    def exclude(self, annotator: str, reason: str) -> bool:
        return self._run("exclude", f"--reason={reason}", after=[annotator])["changed"]

    def include(self, annotator: str) -> bool:
        return self._run("include", after=[annotator])["changed"]

    def personal_links(self) -> pd.DataFrame:
        return self._links("--again")

    def __repr__(self) -> str:
        return f"<LocalStudy {self.slug!r}>"

    def _build(self, files: StudyFiles) -> Self:
        run_on_study(self._home, "build", files)
        return self

    def _summary(self) -> dict[str, Any]:
        summary = self._run("status")
        return summary | {"link": summary["link"] and self._as_served(summary["link"])}

    def _act(self, action: str) -> None:
        self._run(action)

    def _issue_links(self, count: int | None, ids: list[str]) -> pd.DataFrame:
        return self._links("--ids", *ids) if ids else self._links(f"--count={count}")

    def _rehearse(self, gains: dict[str, float], annotators: int | None, seed: int) -> Self:
        options = [f"--gain={condition}={gain}" for condition, gain in gains.items()]
        options += [f"--annotators={annotators}"] * (annotators is not None)
        return type(self)(
            self._run("rehearse", f"--seed={seed}", *options)["slug"], home=self._home
        )

    def _export(self, folder: Path) -> list[Path]:
        return list(map(Path, self._run("export", f"--out={folder}")["files"]))

    def _bundle(self) -> bytes:
        with TemporaryDirectory() as folder:
            self._run("bundle", f"--out={(path := Path(folder, 'bundle.zip'))}")
            return path.read_bytes()

    def _links(self, *options: str) -> pd.DataFrame:
        with TemporaryDirectory() as folder:
            self._run("links", f"--out={(path := Path(folder, 'links.csv'))}", *options)
            converters = {"id": str, "link": self._as_served}
            return pd.read_csv(path, converters=converters)

    def _as_served(self, link: str) -> str:
        server = running_server(self._home)
        return link.replace(DEFAULT_ORIGIN, server.url, 1) if server else link

    def _run(self, action: str, *options: str, after: list[str] | None = None) -> Any:
        return run_command(self._home, "study", action, *options, "--", self.slug, *(after or ()))
