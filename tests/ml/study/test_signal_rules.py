import pytest

from ml.errors import InputError
from ml.pages.phrases import check_phrases
from ml.settings import parse_settings
from ml.study.fieldwork import FLAGS, Checks
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.signals import SIGNAL_FLAGS, SIGNALS, signal_flags
from tests.support import tiny


def test_the_fingerprint_depends_only_on_which_signals_are_chosen(tmp_path):
    def fingerprint(signals):
        path = tiny.write_study(tmp_path, checks={"signals": signals})
        return make_plan(load_study(path)).fingerprint()

    assert fingerprint(None) == fingerprint(False) == fingerprint([]) != fingerprint(True)
    assert fingerprint(True) == fingerprint(["typing", "tab", "paste", "copy"])


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ({"signals": ["tabs"]}, "'tabs' is unknown.*'tab'"),
        ({"signals": ["tab", "tab"]}, "listed twice"),
        ({"signals": 1}, "signals: should be a valid string"),
        *(({"exclude": [name]}, "cannot exclude anyone") for name in (*SIGNAL_FLAGS, "copy")),
    ],
)
def test_bad_settings_are_refused_with_the_cause(checks, message):
    with pytest.raises(InputError, match=message):
        parse_settings(Checks, checks)


def test_an_invisible_disclosure_is_refused():
    with pytest.raises(ValueError, match="has no words"):
        check_phrases({"consent_signals_tab": "\u200b"})


def test_every_flag_has_a_phrase():
    checks = Checks(signals=["tab"])
    assert list(checks.flag_phrases) == [*FLAGS, *SIGNAL_FLAGS]
    assert checks.possible_flags == ["speeding", "one_answer", "tab_switching"]


@pytest.mark.parametrize(
    ("signal", "under", "at"),
    [
        ("copy", [{"copies": 9}], [{"copies": 1}] * 2),
        ("paste", [{"pasted_characters": 19}], [{"pasted_characters": 10}] * 2),
        ("tab", [{"seconds_away": 900}] * 2, [{"seconds_away": 3}] * 3),
        ("tab", [{"seconds_away": 2}] * 12, [{"seconds_away": 3}] * 12),
        ("typing", [{"sent_characters": 39}], [{"sent_characters": 40}]),
        (
            "typing",
            [{"sent_characters": 40, "typed_characters": 20}],
            [{"sent_characters": 40, "typed_characters": 19}],
        ),
    ],
)
def test_each_flag_is_raised_at_its_threshold(signal, under, at):
    def flags(pages):
        return signal_flags(pages, [pages[item : item + 1] for item in range(12)])

    assert (flags(under), flags(at)) == ([], [SIGNALS[signal].flag])
