"""What can be done with a built study, whether it is on this machine or on a server."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..errors import InputError
from ..results.bundle import bundle_record
from .frames import plain
from .results import Results

_IN_EVERY_EXPORT = {"bundle.zip", "responses.csv", "scores.csv"}


class ServerError(Exception):
    """A server could not be reached, or it or a command failed for a reason other than input."""


class BuiltStudy(ABC):
    """A study in a database, which annotators can take once it is open."""

    slug: str

    @property
    def state(self) -> str:
        """The study's state, such as `unopened`, `open`, `paused` or `closed`."""
        return self._summary()["state"]

    @property
    def link(self) -> str | None:
        """The link for annotators. It is None if each has a personal link, or for a viewer."""
        return self._summary()["link"]

    def open(self) -> Self:
        """Let annotators in. After this, the study's design and data can never change."""
        self._act("open")
        return self

    def pause(self) -> Self:
        """Let no new annotators in for now. Those who have begun can finish."""
        self._act("pause")
        return self

    def resume(self) -> Self:
        """Let annotators in again."""
        self._act("resume")
        return self

    def close(self) -> Self:
        """Let no new annotators in. Those who have begun can finish."""
        self._act("close")
        return self

    @abstractmethod
    def seats(self) -> pd.DataFrame:
        """Return a row for each question and condition, with its seats and who is in them."""

    @abstractmethod
    def set_seats(self, each: int) -> pd.DataFrame:
        """Set the total number of seats for each question and condition, and return `seats()`."""

    @abstractmethod
    def exclude(self, annotator: str, reason: str) -> bool:
        """Leave an annotator out of the scores, by pseudonym or platform id, and free their seat.

        Their answers are kept. Return False if they were excluded already.
        """

    @abstractmethod
    def include(self, annotator: str) -> bool:
        """Undo an exclusion. Return False if there was none."""

    def issue_links(self, count: int | None = None, *, ids: Iterable[Any] = ()) -> pd.DataFrame:
        """Issue `count` new personal links, or one for each of your own `ids`, and return them."""
        own = [ids] if isinstance(ids, str) else [plain(each) for each in ids]
        if (count is None) == (not own):
            raise InputError("Give either count or ids.")
        if not all(isinstance(each, str | int) for each in own):
            raise InputError("ids: each should be a string or a whole number, and none missing.")
        return self._issue_links(plain(count), list(map(str, own)))

    @abstractmethod
    def personal_links(self) -> pd.DataFrame:
        """Return every personal link that has been issued."""

    def rehearse(
        self,
        gains: Mapping[str, float] | None = None,
        *,
        annotators: int | None = None,
        seed: int = 0,
    ) -> Self:
        """Have scripts answer a copy of the study, and return that copy.

        `gains` plants an effect in a condition, as in `{"SHAP": 0.1}`. The answers are simulated,
        and say nothing about people.
        """
        if not all(-1 < gain < 1 for gain in (gains or {}).values()):
            raise InputError("gains: each should be a share, such as 0.1 for 10 points.")
        return self._rehearse(plain(gains or {}), plain(annotators), plain(seed))

    def results(self) -> Results:
        """Compute the results from the answers so far."""
        return Results._from_record(bundle_record(self._bundle()))

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write every export to a folder, including comments and free text. Return their paths.

        The folder must be new, empty or that of an earlier export, whose files are replaced.
        """
        path = Path(folder).expanduser()
        names = {each.name for each in path.glob("[!.]*")}
        if names and not names >= _IN_EVERY_EXPORT:
            raise InputError(
                f"{path}: has other files, and an export would overwrite any with names such as "
                "study.toml or items.csv. Choose a new folder."
            )
        return self._export(path)

    @abstractmethod
    def _export(self, folder: Path) -> list[Path]: ...

    @abstractmethod
    def _summary(self) -> dict[str, Any]: ...

    @abstractmethod
    def _act(self, action: str) -> None: ...

    @abstractmethod
    def _issue_links(self, count: int | None, ids: list[str]) -> pd.DataFrame: ...

    @abstractmethod
    def _rehearse(self, gains: dict[str, float], annotators: int | None, seed: int) -> Self: ...

    @abstractmethod
    def _bundle(self) -> bytes: ...
