from collections.abc import Sequence

from ml.data.examples import Example
from ml.data.labels import Labels
from ml.hashing import digest

from .models import Corpus, CorpusRow

_BATCH_SIZE = 2000


def corpus_store(*, examples: Sequence[Example], labels: Labels) -> Corpus:
    """Store examples, or find or finish the corpus that holds exactly these."""
    corpus, _ = Corpus.objects.get_or_create(
        digest=digest(labels.pairs(), [(e.row, e.texts, e.label) for e in examples]),
        defaults={"labels": labels.pairs()},
    )
    if corpus.examples.count() < len(examples):
        # Each batch is its own transaction: on SQLite, a long one would block annotators' answers.
        for start in range(0, len(examples), _BATCH_SIZE):
            batch = examples[start : start + _BATCH_SIZE]
            rows = [
                CorpusRow(corpus=corpus, row=e.row, texts=e.texts, label=e.label) for e in batch
            ]
            CorpusRow.objects.bulk_create(rows, ignore_conflicts=True)
    return corpus


def corpus_examples(corpus_id: int) -> list[Example]:
    rows = CorpusRow.objects.filter(corpus=corpus_id).values_list("row", "texts", "label")
    return [Example(row, tuple(texts), label) for row, texts, label in rows]
