"""Resolving the names in a study file from the web: uploads and Hub names, never a path."""

from dataclasses import dataclass

from apps.classifiers.library import resolve_model_source
from apps.corpora.models import Upload
from apps.corpora.uploads import clean_file_name, upload_named
from ml.data import hub
from ml.data.files import File
from ml.errors import InputError, errors_in_table
from ml.models.base import BackboneKind, ModelKind
from ml.models.llm import LLM
from ml.models.mrd import MRD
from ml.models.registry import parse_model
from ml.settings import parse_settings
from ml.study.language_models import fitted_to_items, follow_up_writer
from ml.study.schema import StudyFile

MAX_ROWS_IN_A_REQUEST = 200_000
"""The most rows of uploads that a request reads to check a form, which takes a few seconds."""


@dataclass(frozen=True)
class UploadResolver:
    project_id: int

    def upload(self, name: str) -> Upload | None:
        return upload_named(self.project_id, name)

    def file(self, name: str) -> File:
        if (upload := self.upload(name)) is None:
            raise InputError(f"{_shown(name)}: is not among the project's data. Add it there.")
        return upload.file

    def located(self, kind: ModelKind) -> ModelKind:
        if isinstance(kind, LLM) and kind.endpoint:
            return kind.at_the_endpoint()
        if isinstance(kind, MRD) and not kind.is_pretrained:
            if not kind.has_pretrained_embeddings:
                return kind
            return kind.with_embeddings_at(_source(kind.embeddings, "embeddings"))
        if not isinstance(kind, BackboneKind):
            return kind
        return kind.model_copy(update={"backbone": _source(kind.backbone, "backbone")})

    def check(self, file: StudyFile) -> None:
        follow_up_writer(file, fitted_to_items(self.located(parse_model(file.model)), file), self)
        with errors_in_table("mrd"):
            self.located(parse_settings(MRD, file.mrd or {}, prefix="mrd"))
        if file.edit_source and file.edit_source.masked_model:
            with errors_in_table("edits"):
                self.located(file.edit_source.masked_model)
        seen: dict[str, str] = {}
        for name in file.file_names():
            if (other := seen.setdefault(_shown(name), name)) != name:
                raise InputError(
                    f"{other!r} and {name!r} would be the same upload. Rename one of them."
                )

    def missing(self, file: StudyFile) -> list[str]:
        return [_shown(name) for name in file.file_names() if not self.upload(name)]


def _source(name: str, key: str) -> str:
    try:
        return resolve_model_source(name, "distilbert/distilbert-base-uncased")
    except InputError as error:
        raise InputError(f"model.{key}: {error}") from None


def _shown(name: str) -> str:
    return name if name.startswith(hub.PREFIX) else clean_file_name(name)
