import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from ml.pages.page import PageContent
from ml.pages.phrases import PHRASES
from ml.pages.questions import QUESTION_KINDS
from ml.study.extras import Extra
from tests.support.every_kind import EXTRAS

QUESTIONS = TypeAdapter(list[Extra]).validate_python(EXTRAS)
VALUES = st.lists(
    st.sampled_from(
        [*"0123", "10", "11", "-1", "1e3", "inf", "٣", "０", " 2 ", "0.5", "", "\0", "²"]
    ),
    max_size=3,
)


def test_the_sample_has_every_kind():
    kinds = {name for name, kind in QUESTION_KINDS.items() if kind.is_extra}
    assert {question.kind for question in QUESTIONS} == kinds


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.name)
@given(data=st.data())
def test_any_form_gives_an_answer_that_exports_or_a_fault_that_can_be_shown(question, data):
    page = PageContent(heading="", questions=[question], item_texts=["a long film"])
    page = PageContent.model_validate_json(page.model_dump_json())
    sent = page.parse({name: data.draw(VALUES) for name in question.columns()})
    assert all(fault.phrase_key in PHRASES for fault in sent.faults.values())
    assert sent.answers or sent.faults or not question.required
    for answer in json.loads(json.dumps(sent.answers, allow_nan=False)).values():
        assert question.is_answer(answer)
        assert len(question.cells(answer)) == len(question.columns())
        json.dumps(question.summarise([answer, answer]), allow_nan=False)
