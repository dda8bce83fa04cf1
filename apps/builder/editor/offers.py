"""The files, columns and conditions that the form offers, from the uploads' summaries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.text import capfirst

from apps.corpora.models import Upload
from ml.explain.registry import method_names
from ml.study.schema import StudyFile

from ..choices import ConditionOption, condition_options, default_conditions
from ..resolver import UploadResolver
from .controls import Control, RowsControl, SelectControl, SelectOption, TableControl, TextControl
from .generating import recast


@dataclass
class FormOffers:
    file: StudyFile
    """The draft's last valid settings."""
    resolver: UploadResolver

    @cached_property
    def conditions(self) -> dict[str, ConditionOption]:
        """The conditions that can be chosen besides the study's own."""
        return condition_options(self.file.model_copy(update={"conditions": {}}), self.resolver)

    @cached_property
    def own_descriptions(self) -> dict[str, str]:
        """What each of the study's own conditions shows."""
        known = self.file.known_conditions()
        return {name: capfirst(known[name].description) or "" for name in self.file.conditions}

    @cached_property
    def default_conditions(self) -> list[str]:
        return default_conditions(self.file.model_copy(update={"conditions": {}}), self.resolver)

    @cached_property
    def methods(self) -> list[str]:
        return [name for name in method_names() if name in self.conditions]

    @cached_property
    def uploads(self) -> dict[str, Upload]:
        found = Upload.objects.filter(project=self.resolver.project_id).order_by("name")
        return {upload.name: upload for upload in found}

    def upload(self, name: Any) -> Upload | None:
        if not isinstance(name, str):
            return None
        return self.uploads.get(name) or self.resolver.upload(name)

    def columns(self, file: Any) -> list[SelectOption]:
        outline = upload.outline if (upload := self.upload(file)) else None
        return [SelectOption(each.key, each.title) for each in outline.columns] if outline else []

    def offer_files(self, table: TableControl, *keys: str) -> None:
        options = [SelectOption(name, name) for name in self.uploads]
        for key in keys:
            recast(table, key, SelectControl, options=options, redraws=True)

    def offer_columns(self, table: TableControl, file: Any, *keys: str) -> None:
        """Offer a file's columns for these keys. If they are not known, a name is typed."""
        for key in keys if (options := self.columns(file)) else ():
            recast(table, key, SelectControl, options=options)

    def offer_column_lists(self, table: TableControl, file: Any, key: str, **words: Any) -> None:
        row = self.column_row(file)
        recast(table, key, RowsControl, row=row, new_row=lambda _: "", **words)

    def column_row(self, file: Any) -> Callable[[Any], Control]:
        options = self.columns(file)
        control = SelectControl(options=options) if options else TextControl()
        control.is_required = True
        return lambda _: control
