"""Saying which rows of `[items]` a study can use, for the messages that find too few of them."""

from ..models.external import External
from .loading import LoadedStudy


def usable_rows(study: LoadedStudy) -> str | None:
    """Return a clause that counts and describes the usable rows, or None if every row is usable."""
    titles = [source.title for own in study.supplied.values() for source in own.sources.values()]
    if isinstance(study.model, External) and study.model.predictions:
        titles.insert(0, study.model.predictions)
    requirements = []
    if study.file.items.skip_labels:
        requirements.append("are not left out by items.skip_labels")
    if study.edits:
        requirements.append("are originals with an edit")
    if titles:
        requirements.append(f"are covered by {' and by '.join(dict.fromkeys(titles))}")
    if study.file.items.rows is not None:
        requirements.append(f"are in the sample that items.rows = {study.file.items.rows} draws")
    if not requirements:
        return None
    return (
        f"[items] has {len(study.items):,} usable row(s): those that {', and '.join(requirements)}"
    )
