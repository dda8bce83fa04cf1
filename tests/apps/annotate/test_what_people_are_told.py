"""The consent page, the instructions and the pages that end a study say what is true."""

import re

import pytest

from apps.annotate.direction import text_direction
from apps.annotate.models import Annotator, Trial
from apps.studies.services import study_set_admission
from tests.support import tiny
from tests.support.every_kind import PAGES, every_block, write_lines
from tests.support.protocols import changes_for
from tests.support.transcripts import transcript

pytestmark = pytest.mark.django_db

ONE_SEAT = {"questions": ["accuracy"]}


def minutes_promised(client, study):
    return int(re.search(r"about (\d+) minutes", client.get(study.join_path).text)[1])


def test_the_time_promised_counts_explanations_and_questions(client, build_study, tmp_path):
    write_lines(tmp_path / "long.jsonl", [{"explanation": "word " * 1000}] * 8)
    long = {"conditions": {"Long": {"file": "long.jsonl"}}}
    plain = minutes_promised(client, build_study(slug="plain"))
    explained = build_study(slug="explained", design={"conditions": ["ne", "Long"]}, **long)
    why = {"name": "why", "kind": "text", "question": "Why?"}
    asking = build_study(slug="asking", design={"extras": [why, "confidence"]})
    # 4,000 words take 20 minutes at 200 a minute.
    assert minutes_promised(client, explained) - plain in (19, 20, 21)
    assert minutes_promised(client, asking) > plain
    assert "one question" not in client.get(asking.join_path).text


@pytest.mark.parametrize("protocol", ["forward", "learn_test", "counterfactual", "within"])
def test_consent_and_instructions_count_the_texts_that_follow(
    build_study, tmp_path, take_part, protocol
):
    study = build_study(**changes_for(tmp_path, protocol), checks={"attention": 2})
    consent, instructions, *pages = map(transcript, take_part(study))
    count = sum(bool(re.match(r"(Text|Example) \d", page)) for page in pages)
    assert f"read {count} texts" in consent
    assert f"There are {count} texts" in instructions


def test_learn_then_test_withholds_feedback_and_not_the_examples_answers(
    build_study, tmp_path, take_part
):
    study = build_study(**changes_for(tmp_path, "learn_test"), practice={"items": 1})
    text = " ".join(map(transcript, take_part(study)))
    assert set(re.findall(r"will not be told (.*?)\.", text)) == {"whether you are right"}
    assert "The correct answer is" in text.partition("will not be told")[2]


def test_counterfactual_practice_and_its_worked_example_are_about_the_edit(
    build_study, tmp_path, take_part
):
    study = build_study(**changes_for(tmp_path, "counterfactual"), practice={"items": 1})
    _, instructions, practice, feedback, *_ = take_part(study)
    assert 'class="added"' in instructions.partition("<figure")[2]
    assert feedback.count("The model decided:") == 1
    assert "changed text" in feedback.partition("verdict")[2].partition("</div>")[0]
    assert re.search('class="key".*class="removed"', practice)


def test_the_accuracy_questionnaire_does_not_teach_guessing_the_model(
    build_study, tmp_path, take_part
):
    changes, captions = every_block(tmp_path), {}
    for question in ("accuracy", "simulatability"):
        changes["design"] = {"questions": [question], "conditions": ["Words"]}
        instructions = take_part(build_study(slug=question, **changes))[1]
        captions[question] = re.search("<figcaption>(.*?)<", instructions)[1]
    assert "probably decided" in captions["simulatability"]
    assert "probably decided" not in captions["accuracy"]
    assert "decide yourself" in captions["accuracy"]


def test_the_reminder_has_the_classes_and_the_worked_example(build_study, tmp_path, take_part):
    changes = every_block(tmp_path) | {"checks": {"comprehension": [tiny.COMPREHENSION]}}
    changes["design"]["conditions"] = ["Words"]
    for page in take_part(build_study(**changes))[2:4]:
        reminder = page.partition('<details class="reminder"')[2]
        assert all(part in reminder for part in (">Cold<", ">Hot<", "<figure", "showers"))


@pytest.mark.parametrize(
    ("text", "language", "direction"),
    [
        ("iPhone هاتف رائع", "ar", "rtl"),
        ("@name شكرا", "ar", "rtl"),
        ("iPhone هاتف رائع", "en", "rtl"),
        ("שלום is a greeting", "en", "ltr"),
        ("All in English", "ar", "auto"),
    ],
)
def test_a_text_of_two_scripts_is_not_laid_out_by_its_first_letter(text, language, direction):
    assert text_direction(text, language) == direction


def test_withdrawing_after_finishing_keeps_the_code_and_erases_the_minutes(
    client, build_study, begin, answer, exported
):
    answer(address := begin(build_study()), 0, 0, 0, 0)
    page = client.post(address + "withdraw/", follow=True).text
    assert Annotator.objects.get().completion_code in page
    assert exported("annotators.csv")[0]["minutes"] == ""


def test_a_browser_that_returns_is_offered_its_seat(client, build_study, begin, answer):
    answer(address := begin(study := build_study()), 0)
    page = client.get(study.join_path).text
    assert re.search('<form[^>]* action="(.*?)"', page)[1] == address
    assert "Text 2 of 4" in client.post(address, follow=True).text
    assert Annotator.objects.count() == 1
    assert "I agree" in client.get(re.search(r'href="([^"]*newcomer)"', page)[1]).text


def test_someone_screened_out_cannot_start_again_and_is_told_of_pay_and_a_contact(
    client, build_study, finish
):
    study = build_study(**tiny.EVERY_PAGE | {"pages": PAGES})
    assert finish(study, answer=0).status == "screened out"
    for query in ("", "?newcomer"):
        page = client.get(study.join_path + query, follow=True).text
        assert "<form" not in page
        assert all(words in page for words in ("lab@example.org", study.phrases["screened_pay"]))


def test_every_page_that_ends_a_study_has_the_contact(client, build_study, begin):
    study = build_study(pages=PAGES, design=ONE_SEAT)
    address = begin(study)
    client.cookies.clear()
    pages = [client.get(study.join_path), client.get(study.join_path + "?id=")]
    pages.append(client.post(address + "withdraw/", follow=True))
    for admission in ("paused", "closed"):
        study_set_admission(study, admission)
        pages.append(client.get(study.join_path))
    assert len({re.search("<h1>(.*?)<", page.text)[1] for page in pages}) == 5
    assert all("lab@example.org" in page.text and "<form" not in page.text for page in pages)


@pytest.mark.parametrize(("second", "is_told"), [(0, False), (1, True)])
def test_a_different_answer_from_a_stale_tab_is_not_dropped_silently(
    client, build_study, begin, answer, second, is_told
):
    answer(address := begin(build_study()), 0)
    page = client.post(address + "1/", {"answer": second}, follow=True).text
    assert ("Your first answer was kept" in page) == is_told
    assert Trial.objects.first().answer == 0


def test_a_skipped_example_can_be_seen_again_but_not_beside_a_test(
    client, build_study, tmp_path, begin, answer
):
    answer(address := begin(build_study(**changes_for(tmp_path, "learn_test"))), "", "")
    back = re.search('class="back"><a href="(.*?)"', client.get(address).text)[1]
    assert "Example 1 of 2" in client.get(back).text
    answer(address, "", "", first=3)
    assert "Text 1 of 4" in client.get(address + "3/", follow=True).text
