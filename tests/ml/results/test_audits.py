import random
from types import SimpleNamespace

import pytest

from ml.pages.blocks.word_shading import WordShading
from ml.results.audits import Audit, audits_of, leakage_findings
from ml.results.record import CardRecord, ItemRecord


@pytest.mark.parametrize(("telling", "leaks"), [(True, True), (False, False)])
def test_shading_leaks_only_if_its_amount_depends_on_the_output(telling, leaks):
    rng, items = random.Random(0), []
    for row, output in enumerate("ab" * 25):
        share = 0.8 if telling and output == "a" else 0.3
        pieces = [("word", "for-2" if rng.random() < share else "") for _ in range(12)]
        card = CardRecord(output, [WordShading(texts=[pieces])])
        items.append(ItemRecord(row, ["word"], "a", output, False, {"lime": card}))
    (audit,) = audits_of(
        SimpleNamespace(scored_items=items, conditions=["lime"], label_names=["a", "b"])
    )
    assert (audit.leaks, audit.by_rule > 0.9) == (leaks, leaks)
    assert (audit.model_wrong, audit.by_commonest_output) == (25, 0.5)


def test_items_that_nearly_all_have_one_output_are_a_warning():
    (finding,) = leakage_findings([Audit("ne", 50, 20, 0.6, 0.9, "", 0.9, False)])
    assert finding.is_warning
    assert "giving the same answer matches the model on 90%" in finding.words
