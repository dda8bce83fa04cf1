from collections.abc import Sequence
from functools import partial

from apps.jobs.steps import write_in_steps
from ml.data.examples import Example
from ml.data.labels import Labels
from ml.hashing import digest

from .models import Corpus, CorpusRow


def corpus_digest(examples: Sequence[Example], labels: Labels) -> str:
    return digest(labels.pairs(), [(e.row, e.texts, e.label) for e in examples])


def corpus_store(*, examples: Sequence[Example], labels: Labels) -> Corpus:
    """Store examples, or find or finish the corpus that holds exactly these."""
    corpus, _ = Corpus.objects.get_or_create(
        digest=corpus_digest(examples, labels),
        defaults={"labels": labels.pairs()},
    )
    if corpus.examples.count() < len(examples):
        rows = (CorpusRow(corpus=corpus, row=e.row, texts=e.texts, label=e.label) for e in examples)
        write_in_steps(rows, partial(CorpusRow.objects.bulk_create, ignore_conflicts=True))
    return corpus


def corpus_examples(corpus_id: int) -> list[Example]:
    rows = CorpusRow.objects.filter(corpus=corpus_id).values_list("row", "texts", "label")
    return [Example(row, tuple(texts), label) for row, texts, label in rows]
