"""Fitting a study's language models to its items, and reading their worked examples."""

from string import ascii_uppercase

from ..data.decoding import Encoding
from ..data.entries import Entry, read_entries
from ..data.labels import Labels
from ..errors import InputError, errors_in_table
from ..models.base import ModelKind
from ..models.llm import LLM, PromptInputs
from ..models.llm.follow_ups import COUNT, EXPLANATION
from .resolvers import FileResolver
from .schema import StudyFile


def fitted_to_items(kind: ModelKind, file: StudyFile) -> ModelKind:
    """Return a language model's settings for this study's items. Other kinds need no fitting."""
    if not isinstance(kind, LLM):
        return kind
    if len(file.items.options or ()) > len(ascii_uppercase):
        raise InputError("items.options: a language model chooses by letter, among 26 at most.")
    return kind.for_items(_inputs(file))


def follow_up_writer(file: StudyFile, model: ModelKind, resolver: FileResolver) -> LLM | None:
    """Return the language model that writes the study's follow-ups, if it has any."""
    if not ((source := file.edit_source) and source.kind == "llm"):
        return None
    if source.needs_explanations and not isinstance(model, LLM):
        raise InputError(
            f"edits.prompt: {{{EXPLANATION}}} is the model's own, which a {model.kind!r} model "
            "does not write."
        )
    with errors_in_table("edits"):
        writer = resolver.located(source.own_writer) if source.own_writer else model
    if not isinstance(writer, LLM):
        raise InputError(
            "edits: name the language model that writes the follow-ups, in edits.backbone, or set "
            "edits.endpoint = true."
        )
    limit = {"max_tokens": source.max_tokens or writer.max_tokens}
    writer = writer.bare.model_copy(update=limit).for_items(_inputs(file))
    if source.prompt:
        writer.fields.check("edits.prompt", source.prompt, [COUNT, EXPLANATION])
    return writer


def read_training_entries(
    file: StudyFile, resolver: FileResolver, labels: Labels | None, notes: list[str]
) -> list[Entry]:
    """Read `[train]`. Worked examples have the items' columns, and any options after the texts."""
    source, items = file.train, file.items
    assert source
    entries = read_entries(
        resolver.file(source.file),
        text=source.text or items.text or (),
        fields=() if source.text else list((items.fields or {}).values()),
        label=source.label,
        others=items.options or (),
        labels=labels,
        skip_labels=source.skip_labels or (),
        encoding=Encoding(source.encoding, "train.encoding"),
        notes=notes,
    )
    if not (items.options and labels):
        return entries
    for entry in (entry for entry in entries if not entry.is_skipped):
        if (
            not entry.others[labels.find(entry.label or "") or 0]
            or sum(map(bool, entry.others)) < 2
        ):
            raise InputError(f"{entry.place}: needs its label's option, and at least one other.")
    return [entry._replace(texts=entry.texts + entry.others) for entry in entries]


def _inputs(file: StudyFile) -> PromptInputs:
    items = file.items
    return PromptInputs(
        texts=len(items.text_columns), headings=items.headings, options=len(items.options or ())
    )
