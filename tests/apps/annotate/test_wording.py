"""The researcher's own words, and ours in another language."""

import html
import re
import tomllib
from io import StringIO

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from apps.annotate.markdown import markdown
from apps.annotate.rendering import marked_text
from apps.studies.building import study_build
from apps.studies.models import Study
from apps.studies.services import study_set_admission
from ml.pages.page import PAGE_FORMAT
from ml.pages.phrases import NO_MODEL_PHRASES, PHRASES
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.release.pinning import go_on
from tests.support import tiny
from tests.support.scripted import ClientPage


def test_our_sentences_are_short():
    text = " ".join(f"{phrase}." for phrase in [*PHRASES.values(), *NO_MODEL_PHRASES.values()])
    assert [each for each in re.split(r"[.?:]+\s", text) if len(each.split()) > 20] == []


@pytest.mark.django_db
@pytest.mark.parametrize("is_open", [True, False])
def test_new_wording_reaches_only_a_study_that_is_not_open(
    is_open, build_study, monkeypatch, tmp_path
):
    with monkeypatch.context() as earlier_release:
        for key, phrase in PHRASES.items():
            earlier_release.setitem(PHRASES, key, f"{phrase} (old)")
        design = {"questions": ["accuracy"], "annotators": 2, "extras": ["confidence"]}
        old = build_study(opened=is_open, design=design, **tiny.EVERY_PAGE)
        Study.objects.update(page_format=PAGE_FORMAT - 1)
    study = study_build(make_plan(load_study(tmp_path / "study.toml")))
    assert (study.pk == old.pk) == is_open
    assert {phrase.endswith("(old)") for phrase in study.phrases.values()} == {is_open}
    if is_open:
        pages = go_on(ClientPage(study.join_path))[1]
        assert "Your completion code (old)" in pages[-1]
        assert all("(old)" in page for page in pages)


def test_the_phrases_that_open_studies_of_0_1_0_show_but_did_not_store_never_change():
    unstored = {
        "go_on": "Go on from where you were",
        "kept": "You had already answered that page, perhaps in another tab. Your first answer was "
        "kept.",
        "returning_heading": "You have been here before",
        "returning": "This browser has already been used for this study.",
        "someone_else": "That was someone else. Start as a new participant.",
    }
    assert unstored.items() <= PHRASES.items()


@pytest.mark.django_db
def test_own_consent_and_instructions_are_markdown(client, build_study, begin):
    pages = {"consent": "# Ethics\n\nAsk [us](mailto:a@example.org).", "instructions": "Be *quick*"}
    study = build_study(pages=pages)
    consent = client.get(study.join_path).text
    assert '<h2 dir="auto">Ethics</h2>' in consent
    assert '<a href="mailto:a@example.org">us</a>' in consent
    assert "You will read" not in consent
    assert "Be <em>quick</em>" in client.post(study.join_path, follow=True).text


_PIECES = [
    "<script>",
    "<b x=",
    ">",
    "[a](",
    "![a](",
    "javascript:x",
    "https://e.org",
    "data:,",
    ")",
]


@given(st.lists(st.sampled_from([*_PIECES, '"', " ", "\n\n", "# ", "*", "`", "<", "&#106;"])))
def test_markdown_never_runs_or_loads_anything(pieces):
    made = markdown("".join(pieces))
    allowed = {"p", "a", "em", "strong", "code", "pre", "ul", "li", "blockquote", "hr", "br"}
    assert set(re.findall(r"<(\w+)", made)) <= allowed | {f"h{level}" for level in range(2, 7)}
    assert all(link.startswith("https://") for link in re.findall(r'href="(.*?)"', made))


@given(st.lists(st.tuples(st.text("a<&\"' 雪👩‍👧שׁ"), st.sampled_from(["", "for-1", "chosen"]))))
def test_marks_cover_exactly_their_own_text(pieces):
    made = marked_text(pieces, PHRASES)
    assert html.unescape(re.sub(r"<.*?>", "", made)) == "".join(text for text, _ in pieces)
    covered = map(html.unescape, re.findall(r"<span.*?>(.*?)</span>", made))
    assert list(covered) == [text for text, mark in pieces if mark]


@pytest.mark.django_db
def test_a_translation_leaves_none_of_our_english_on_any_page(client, build_study, backbone):
    call_command("study", "phrases", stdout=(listed := StringIO()))
    phrases = {
        key: re.sub(r"(\{\w+\})|[A-Za-z]", lambda found: found[1] or "ש", phrase)
        for key, phrase in tomllib.loads(listed.getvalue())["phrases"].items()
    }
    check = {"question": "ש?", "choices": ["א", "ב"], "answer": "ב"}
    study = build_study(
        backbone,
        title="ש",
        labels={"0": "קר", "1": "חם"},
        phrases=phrases,
        pages={"language": "he", "comments": True},
        practice={"items": 1},
        checks={"comprehension": [check], "attention": 1},
        design={"conditions": ["ne", "pe_output", "gb"], "items": 2},
    )
    pages = []
    for answers in ([0] * 4, *[[1, 1, 0, 9, *[1] * 20]] * 6):
        client.cookies.clear()
        pages.append(client.get(study.join_path))
        for answer in answers:
            if form := re.search(r'<form[^>]* action="(.*?)"', pages[-1].text):
                pages.append(client.post(form[1], {"answer": answer}, follow=True))
    withdrawal = pages[-1].wsgi_request.path + "withdraw/"
    pages += [client.get(study.join_path + end) for end in ("", "?newcomer", "?id=")]
    pages += [client.get(withdrawal), client.post(withdrawal, follow=True)]
    study_set_admission(study, "paused")
    pages.append(client.get(study.join_path))

    assert len(pages) > 60
    for page in pages:
        assert '<html lang="he" dir="rtl">' in page.text
        spoken = " ".join(re.findall(r'(?:aria-label|data-said|title|alt)="(.*?)"', page.text))
        shown = re.sub(r'<p class="(text|code)".*?</p>|<.*?>', " ", page.text, flags=re.DOTALL)
        assert re.findall("[A-Za-z]+", html.unescape(shown + spoken)) == []
