"""Our parsers of short texts. Those of data files are tested beside their other tests."""

import os
from argparse import ArgumentTypeError
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from apps.annotate.arrivals import Refused, is_an_id, visitor_from
from apps.annotate.markdown import markdown
from apps.console.options import aims, answers, numbers
from apps.corpora.uploads import clean_file_name
from apps.recruiting.money import parse_minor_units
from config import environment
from ml.data import hub
from ml.data.answers import FIELDS
from ml.data.labels import label_key
from ml.data.rationales import parse_rationale
from ml.data.storable import is_storable
from ml.models.llm.parsing import choice_in
from ml.pages.page import PageContent
from ml.pages.phrases import PHRASES, bracketed, check_phrases, filled
from ml.pages.questions.label import LabelQuestion
from ml.study.documents import parse_document
from ml.study.extras import Extra
from ml.study.fieldwork import PLATFORMS, Recruiting
from tests.support.anything import or_a_clear_error, promptly, texts

NUMBERS = texts("0", "1", "9", ".", ",", "%", "-", "e", "£", "$", "inf")
ADDRESSES = texts("redis://", "rediss://", "postgres://", "sqlite://", "smtp://", *"a:@/?=1]%")


@promptly
@given(texts("a", "=", '"', "'", "]", ".", "{", "1", "#", "\\"))
def test_toml(text):
    with or_a_clear_error():
        assert isinstance(parse_document(text), dict)


@promptly
@given(texts("<mark>", "</mark>", "<span ", "class=", '"', "active", ">", "0", "1", "a", "&amp;"))
def test_a_rationale(cell):
    with or_a_clear_error("the rationale"):
        assert len(parse_rationale(cell, ("a a",))) == 2


@promptly
@given(texts("hub:", "a", "/", ":", "."))
def test_a_hub_name(text):
    with or_a_clear_error("should be hub:"):
        name = hub.Name.parse(text)
        assert not name.repository or hub.Name.parse(str(name)) == name


@promptly
@given(NUMBERS)
def test_a_label(text):
    assert label_key(label_key(text)) == label_key(text)


@promptly
@given(NUMBERS)
def test_an_amount_of_money(text):
    with or_a_clear_error():
        assert 0 <= parse_minor_units(text, "GBP") < 10**8


@pytest.mark.parametrize(
    "parse", [aims.money_amount, numbers.proportion, numbers.int_between(0, 9)]
)
@promptly
@given(NUMBERS)
def test_numbers_on_the_command_line(parse, text):
    with or_a_clear_error("is not", ArgumentTypeError):
        assert all(0 <= value <= 1e9 for value in numbers.comma_separated(parse)(text))


@promptly
@given(*[st.lists(texts("=", "<", "a", "b", "gold"), max_size=3)] * 2)
def test_what_is_said_of_a_file_of_answers(labels, values):
    options = {f"{field}_column": None for field in FIELDS}
    with or_a_clear_error("--"):
        form = answers.format_from_options(options | {"set": values, "label": labels, "rating": []})
        assert len(form.labels or ()) == len(labels)


@promptly
@given(ADDRESSES.filter(is_storable))
def test_the_environment(tmp_path_factory, text):
    home = tmp_path_factory.getbasetemp()
    for name, read in {
        "REDIS_URL": environment.redis_url,
        "EMAIL_URL": environment.mail,
        "DATABASE_URL": lambda: environment.database(text, home),
        "SECONDGUESS_STORAGE": lambda: environment.storage(home),
        "SECONDGUESS_LEASE_SECONDS": lambda: environment.seconds_variable(
            "SECONDGUESS_LEASE_SECONDS", 1
        ),
    }.items():
        with patch.dict(os.environ, {name: text}), or_a_clear_error(name):
            assert read() or not text.strip()


@promptly
@given(st.sampled_from(["count", "sample_text", "thanks"]), texts("{number}", "{count}", *"a]{}"))
def test_a_phrase_that_is_accepted_can_be_shown(key, phrase):
    with or_a_clear_error(key, ValueError):
        check_phrases({key: phrase})
        assert filled(phrase, number=1, count=2)
        assert "[" not in PHRASES[key] or bracketed(phrase, "for-3", "against-2")


@promptly
@given(texts("*", "#", "<b>", "](", ")", "`", ">", "- ", "a").map(lambda text: text[:5000]))
def test_markdown(text):
    assert "<b>" not in markdown(text)


@promptly
@given(texts("/", "\\", ".", "a", "C:"))
def test_an_uploads_name(text):
    name = clean_file_name(text)
    assert 0 < len(name) <= 200
    assert name.isprintable()
    assert not {*name} & {"/", "\\"}


@promptly
@given(
    st.sampled_from(PLATFORMS),
    st.dictionaries(st.sampled_from(["id", "PROLIFIC_PID", "key", "SESSION_ID"]), texts("a", "1")),
)
def test_an_annotators_link(platform, query):
    study = SimpleNamespace(recruiting=Recruiting(platform=platform), join_code="code")
    with or_a_clear_error("unknown", Refused):
        assert all(is_an_id(part) for part in visitor_from(query, study) if part)
        assert platform != "personal"


@promptly
@given(st.dictionaries(st.sampled_from(["answer", "helpful", "strategy"]), NUMBERS))
def test_an_annotators_form(data):
    extras = TypeAdapter(list[Extra]).validate_python(["helpful", "strategy"])
    page = PageContent(heading="", questions=[LabelQuestion.of("?", "ab"), *extras])
    sent = page.parse({name: [value] for name, value in data.items()})
    answers = sent.answers
    assert sent.faults or (answers["answer"] in (0, 1) and answers["helpful"] in range(1, 6))
    assert is_storable(answers.get("strategy", ""))


@promptly
@given(texts("<think>", "</think>", "answer", ":", "not ", "yes", "no", "_"))
def test_a_models_reply(reply):
    assert choice_in(reply, ["yes", "no"]) in (None, 0, 1)
