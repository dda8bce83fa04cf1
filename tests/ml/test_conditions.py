import pytest

from ml.conditions import condition_full_title


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("ne", "NE (no explanation)"),
        ("pe", "PE (prototype explanations)"),
        ("pe_output", "PE+Output (prototype explanations and the model output)"),
        ("ig", "IG (Integrated Gradients)"),
        ("gb", "GB (Guided Backprop)"),
        ("lime", "LIME"),
        # A researcher's own condition may mean something else by the same letters.
        ("GB", "GB"),
    ],
)
def test_a_full_title_spells_out_only_a_built_in_abbreviation(name, title):
    assert condition_full_title(name) == title
