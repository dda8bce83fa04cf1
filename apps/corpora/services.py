from collections.abc import Sequence

from django.db import transaction

from ml.data import examples as plain
from ml.data.labels import Labels
from ml.hashing import digest

from .models import Corpus, Example


@transaction.atomic
def corpus_store(*, examples: Sequence[plain.Example], labels: Labels) -> Corpus:
    """Store examples, or find the corpus that already holds exactly these."""
    corpus, created = Corpus.objects.get_or_create(
        digest=digest(labels.pairs(), [(e.row, e.texts, e.label) for e in examples]),
        defaults={"labels": labels.pairs()},
    )
    if created:
        rows = (Example(corpus=corpus, row=e.row, texts=e.texts, label=e.label) for e in examples)
        Example.objects.bulk_create(rows, batch_size=2000)
    return corpus


def corpus_examples(corpus_id: int) -> list[plain.Example]:
    rows = Example.objects.filter(corpus=corpus_id).values_list("row", "texts", "label")
    return [plain.Example(row, tuple(texts), label) for row, texts, label in rows]
