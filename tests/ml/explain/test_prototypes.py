import pytest

from ml.errors import InputError
from ml.explain.prototypes import NearestPrototypes, RandomPrototypes
from ml.models.saving import load_model
from tests.support import tiny

TEXTS = ("this long story was fire",)


def shown(method, model, texts=TEXTS):
    return [tuple(example["texts"]) for example in method.explain(model, texts)["examples"]]


def test_pe_shows_the_five_nearest_distinct_texts_in_order(protolm):
    by_distance = protolm.distances([TEXTS])[0].argsort(kind="stable")
    distinct = list(dict.fromkeys(protolm.prototypes[i].texts for i in by_distance))
    assert shown(NearestPrototypes(), protolm) == distinct[:5]


def test_random_depends_on_the_seed_and_the_item_but_not_on_the_decision(protolm):
    first = shown(RandomPrototypes(), protolm)
    assert len(set(first)) == 5
    assert first == shown(RandomPrototypes(), protolm) != shown(RandomPrototypes(seed=1), protolm)
    results = [RandomPrototypes().explain(protolm, e.texts) for e in tiny.examples(60, seed=9)]
    agree = [example["label"] == r["target"] for r in results for example in r["examples"]]
    assert 0.4 < sum(agree) / len(agree) < 0.6


@pytest.mark.parametrize("method", [NearestPrototypes, RandomPrototypes])
def test_an_item_is_never_shown_as_its_own_labelled_example(protolm, method):
    own = protolm.prototypes[0].texts
    assert own not in shown(method(count=100), protolm, (own[0].upper() + " .",))


def test_a_model_without_prototypes_is_refused(backbone):
    with pytest.raises(InputError, match="'pe' needs a model with prototypes"):
        NearestPrototypes().explain(load_model(backbone), TEXTS)
