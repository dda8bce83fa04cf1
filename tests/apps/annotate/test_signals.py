import html
import re
from urllib.parse import urlencode

import pytest

from apps.annotate.models import Trial
from apps.annotate.signal_counts import study_signals
from apps.recruiting.payments import payments_csv
from ml.pages.phrases import PHRASES
from ml.study.signals import SIGNALS, SignalCounts, count_names
from tests.support import tiny
from tests.support.transcripts import transcript

pytestmark = pytest.mark.django_db

WHY = {"name": "signals", "kind": "text", "question": "Why?"}
ALL = {"checks": {"signals": True, "min_seconds": 0}, "design": {"extras": [WHY]}}


def report(**counts):
    return {"_signals": urlencode(dict.fromkeys(count_names(SIGNALS), 0) | counts)}


@pytest.mark.parametrize("pages", [{}, {"consent": "Ours.\n\n```"}, {"language": "de"}])
def test_consent_names_exactly_the_chosen_signals(client, build_study, pages):
    study = build_study(pages=pages, checks={"signals": ["tab", "copy"]})
    page = client.get(study.join_path).text
    listed = [PHRASES["consent_signals_copy"], PHRASES["consent_signals_tab"]]
    assert re.findall(r"<li>(.*?)</li>", page) == listed
    assert f">{PHRASES['consent_signals_use']}</p>" in page


def test_a_translated_disclosure_is_shown_whatever_markdown_it_holds(client, build_study):
    phrases = {"consent_signals_copy": "Kopieren", "consent_signals_use": "[Lohn]: https://a.org"}
    study = build_study(phrases=phrases, checks={"signals": "copy"})
    words = transcript(client.get(study.join_path).text)
    assert "Kopieren [Lohn]: https://a.org" in words


def test_a_study_without_signals_mentions_and_stores_none(build_study, take_part):
    study = build_study()
    pages = take_part(study, lambda page: report(copies=3))
    assert not [page for page in pages if "signals" in page or "also count" in page]
    assert not Trial.objects.filter(signals__isnull=False).exists()
    assert study_signals(study) == []


def test_only_the_chosen_counts_are_stored_in_the_answers_own_update(
    client, build_study, begin, django_assert_num_queries
):
    client.get(address := begin(build_study(checks={"signals": ["copy"]})))
    with django_assert_num_queries(2):
        client.post(address + "1/", {"answer": 1} | report(copies=2, pastes=5, text="secret"))
    assert Trial.objects.values_list("answers", "signals").first() == ({"answer": 1}, {"copies": 2})


def test_a_double_click_with_other_counts_is_still_a_double_click(client, build_study, begin):
    study = build_study(**ALL)
    client.get(address := begin(study))
    for copies in (1, 2):
        assert client.post(address + "1/", {"answer": 1} | report(copies=copies)).url == address
    assert study_signals(study)[0].copies == 1


def test_a_bad_report_costs_no_answer(client, build_study, begin):
    study = build_study(**ALL)
    address = begin(study)
    reports = [{"_signals": "\0{"}, report(copies=-1), report(copies="9" * 5000), {}]
    for position, sent in enumerate(reports, 1):
        client.get(address)
        client.post(f"{address}{position}/", {"answer": 1, "signals": "word " * 20} | sent)
    person = study.annotators.get()
    assert (person.status, person.flags) == ("finished", [])
    assert study_signals(study) == [SignalCounts(person.pseudonym)]


def test_a_page_shown_again_for_a_fault_keeps_its_counts(client, build_study, begin):
    client.get(address := begin(build_study(**ALL)))
    page = client.post(address + "1/", report(copies=4, other="<b>")).text
    kept = re.search(r'name="_signals" value="(.*?)"', page)[1]
    assert html.unescape(kept) == report(copies=4)["_signals"]


def test_flags_reach_the_researcher_and_leave_the_pay_alone(researcher, build_study, take_part):
    design = {"extras": [WHY], "bonus_per_correct": 0.05, "annotators": 2}
    study = build_study(**ALL | {"design": design | {"questions": ["accuracy"]}})
    counts = {"copies": 1, "pastes": 1, "pasted_characters": 30, "tab_switches": 2}
    sent = {"signals": "x" * 30} | report(**counts, seconds_away=9, typed_characters=1)
    take_part(study, lambda page: sent)
    take_part(study)
    flagged, plain = study.annotators.order_by("pk")
    assert flagged.flags == ["copying", "pasting", "tab_switching", "little_typing"]
    assert (flagged.exclusion, flagged.bonus_earned) == ("", plain.bonus_earned)
    assert flagged.completion_code.encode() in payments_csv(study)
    assert study_signals(study) == [
        SignalCounts(flagged.pseudonym, 4, 4, 4, 120, 8, 36, 4, 120),
        SignalCounts(plain.pseudonym),
    ]
    live, own, other = (
        researcher.get(f"/studies/tiny/live/{path}").text
        for path in ("", f"{flagged.pseudonym}/", f"{plain.pseudonym}/")
    )
    assert all("little typing" in page and "not proof" in page for page in (live, own))
    assert "<dt>Seconds away</dt><dd>36</dd>" in own
    assert "JavaScript is off" in other


def test_counts_do_not_hide_one_answer_throughout(build_study, take_part):
    study = build_study(checks=ALL["checks"], design={"items": 5})
    take_part(study, lambda page: report(typed_characters=sum(page.encode()) % 1000))
    assert study.annotators.get().flags == ["one_answer"]


def test_withdrawing_erases_the_counts_of_every_kind_of_page(client, build_study, take_part):
    study = build_study(**tiny.EVERY_PAGE | {"checks": tiny.EVERY_PAGE["checks"] | ALL["checks"]})
    last = take_part(study, lambda page: report(copies=1))[-1]
    assert study_signals(study)[0].copies == Trial.objects.count() == 8
    client.post(re.search(r'href="(.*?withdraw/)"', last)[1])
    person = study.annotators.get()
    assert (study_signals(study), person.flags) == ([SignalCounts(person.pseudonym)], [])


def test_the_preview_discloses_signals_but_counts_nothing(researcher, build_study):
    build_study(**ALL, opened=False)
    consent, item = (
        researcher.get(f"/studies/tiny/preview/accuracy/ne/{page}/").text for page in (1, 3)
    )
    assert "also count" in consent
    assert ("Text 1 of 4" in item, "signals.js" in item) == (True, False)
