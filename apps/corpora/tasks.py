from dataclasses import asdict
from itertools import islice
from statistics import fmean
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile

from apps.jobs.leases import Lease
from apps.jobs.models import Job, Queue
from apps.jobs.services import task
from ml.data import hub
from ml.data.decoding import Encoding
from ml.data.entries import read_entries, skipped_rows
from ml.data.examples import make_examples
from ml.data.labels import Labels
from ml.data.outline import outline_of
from ml.data.reading import read_table
from ml.errors import InputError
from ml.explain.given import ExplanationFile, read_explanation_file
from ml.explain.stored import words_added

from .models import ENCODING_OPTION, Upload
from .uploads import content_store

_SAMPLES = 3


@task("read", Queue.CPU)
def read(lease: Lease, *, upload_id: int, names: list[str]) -> None:
    upload, same = Upload.objects.get(pk=upload_id), Upload.objects.filter(pk=upload_id)
    if not upload.stored:
        lease.progress("fetching it from the Hub", 0, 0)
        fetched = ContentFile(hub.as_parquet(upload.origin, settings.LIBRARY))
        upload.stored, digest = content_store(fetched)
        lease.save_partial(lambda: same.update(stored=upload.stored, digest=digest))
    notes: list[str] = []
    if upload.about:
        summary = _matched(upload, upload.about, notes)
    else:
        encoding = Encoding(option=ENCODING_OPTION)
        table = read_table(upload.file, names=names, notes=notes, encoding=encoding)
        summary = asdict(outline_of(table))
    lease.finish(lambda: same.update(summary=summary, notes=notes))


def _matched(upload: Upload, texts: Upload, notes: list[str]) -> dict[str, Any]:
    columns = dict(texts.columns or {})
    labels = Labels.from_pairs(columns.pop("labels"))
    entries = read_entries(texts.file, **columns, notes=[])
    items, skipped = make_examples(entries, labels), skipped_rows(entries)
    given = read_explanation_file(upload.file, items, labels, notes, skipped_rows=skipped)
    outputs = {item.row: item.output for item in items if item.output is not None}
    given.check_outputs(outputs, labels, f"{texts.name} has")
    for other in texts.companions.filter(pk__lt=upload.pk).exclude(job__state=Job.State.FAILED):
        try:
            earlier = read_explanation_file(other.file, items, labels, [], skipped_rows=skipped)
        except InputError:
            # That file's own job has yet to report this.
            continue
        _check_agreement(given, earlier, labels, notes)
    explanations = given.plain_explanations()
    samples = [
        {
            "row": row,
            "texts": entries[row - 1].texts,
            "explanation": explanations.get(row),
            "output": labels.names[given.outputs[row]] if given.outputs else None,
        }
        for row in islice(given.places, _SAMPLES)
    ]
    found = {"rows": len(given.places), "shape": given.shape, "has_outputs": bool(given.outputs)}
    words = fmean(map(words_added, given.explanations.values())) if given.explanations else 0
    return found | {"samples": samples, "words": words}


def _check_agreement(
    given: ExplanationFile, earlier: ExplanationFile, labels: Labels, notes: list[str]
) -> None:
    """Refuse explanations of other outputs than an earlier file explains.

    A file that has only outputs may be of a second model, so a difference there gets a note.
    """
    try:
        given.check_outputs(earlier.outputs, labels, f"{earlier.path} has")
    except InputError as error:
        if given.shape and earlier.shape:
            raise InputError(
                f"{error}\nThe explanation files for one file of texts must explain the same model "
                "outputs. For a second model, upload the texts again under another name."
            ) from None
        notes.append(
            f"{given.path}: has other model outputs than {earlier.path}, so one study cannot "
            "use both."
        )
