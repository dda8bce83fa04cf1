import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from apps.annotate.models import Annotator, Trial
from apps.fieldwork.ethics import ethics_files
from apps.studies.models import Card
from ml.conditions import condition_full_title
from ml.results.forecast import Aim
from tests.support import designs, protocols, tiny
from tests.support.every_kind import every_question
from tests.support.transcripts import transcript

pytestmark = pytest.mark.django_db


def pack(study, **aim):
    """Gives the summary, and the HTML of each questionnaire."""
    files = {name: make().decode() for name, make in ethics_files(study, Aim(**aim)).items()}
    summary = files.pop("ethics/summary.md")
    assert [f"ethics/{name}" for name in re.findall(r"\]\((.*?)\)", summary)] == list(files)
    return summary, list(files.values())


def words(page):
    return re.sub(r" <[^<>]*>", "", transcript(page))


def test_the_pack_has_every_page_that_a_participant_sees_and_does_nothing(
    build_study, tmp_path, take_part
):
    checks = {"comprehension": [tiny.COMPREHENSION], "attention": 1, "signals": True}
    changes = every_question(tmp_path) | {"checks": checks}
    study = build_study(**changes | {"pages": changes["pages"] | {"comments": True}})
    _, (document,) = pack(study)
    assert not Annotator.objects.exists()
    printed = words(document)
    assert [page for page in map(words, take_part(study)) if page not in printed] == []
    assert all(study.phrases[key] in printed for key in ("withdraw_body", "withdrawn", "screened"))

    assert not re.search(r'<(script|form|link)|src=|href="[^#]|type="hidden"', document)
    assert all("disabled" in tag for tag in re.findall("<(?:input|textarea|button).*?>", document))
    ids = Counter(re.findall(r' id="(.*?)"', document))
    assert set(ids.values()) == {1}
    references = re.findall(r' (?:for|aria-describedby|aria-labelledby)="(.*?)"', document)
    assert set(" ".join(references).split()) <= set(ids)


@pytest.mark.parametrize(
    ("family", "name"),
    [(protocols, name) for name in ("learn_test", "counterfactual", "within", "pool")]
    + [(designs, name) for name in ("advice within", "compare", "pointing", "stakes")],
)
def test_every_item_is_shown_in_every_condition_before_opening(build_study, tmp_path, family, name):
    _, documents = pack(build_study(opened=False, **family.changes_for(tmp_path, name)))
    captions = re.findall(r": row (\d+), (.*?)</p>", "".join(documents))
    shown = {(int(row), each) for row, titles in captions for each in titles.split(" beside ")}
    cards = Card.objects.values_list("item__row", "condition")
    assert shown == {(row, condition_full_title(condition)) for row, condition in cards}


def test_no_file_has_a_secret_and_users_text_stays_text(build_study):
    url = "https://panel.example.org/done?key=hush&code={code}"
    recruiting = {"completion_code": "PAY_ME", "return_code": "BACK42", "completion_url": url}
    study = build_study(
        title="<b>A</b> *study*\n# PAY_ME",
        recruiting=recruiting | {"platform": "prolific"},
        checks={"comprehension": [tiny.COMPREHENSION]},
        pages={"debrief": "Use PAY_ME [here](https://a.org/PAY_ME). [More](https://a.org/more)"},
    )
    summary, documents = pack(study)
    rendered = MarkdownIt().render(summary)
    assert "&lt;b&gt;A&lt;/b&gt; *study* # [withheld]</h1>" in rendered
    for text in (rendered, *documents):
        assert not re.search(f"PAY_ME|BACK42|hush|{study.join_code}|/take/|<b>", text)
    assert 'href="https://a.org/more"' in documents[0]


def test_the_summary_follows_the_studys_settings(build_study):
    plain, _ = pack(build_study())
    design = {"extras": ["age", "strategy"], "bonus_per_correct": 0.05, "annotators": 3}
    study = build_study(
        slug="full",
        design=design,
        recruiting={"platform": "prolific", "currency": "GBP"},
        checks={"signals": ["tab"], "attention": 1, "exclude": ["attention"]},
    )
    full, _ = pack(study, rate=9, fee=0.5)
    pay = 9 * study.workload.minutes / 60
    only_in_full = [
        "places for 6 participants",
        f"£{pay:.2f} a person",
        "up to £0.20",
        f"at most £{6 * (pay + 0.2) * 1.5:.2f}",
        "Their Prolific id",
        "No cookie is set",
        "demographics: “How old are you?”",
        "identify themselves: “How did you decide on your answers?”",
        "(tab switches, seconds away)",
        "automatically for: failing 1 attention check.",
        "included in the analysis",
    ]
    only_in_plain = ["kept for 30 days", "No free text", "are not recorded.\n", "the currency"]
    assert [text for text in only_in_full if text not in full or text in plain] == []
    assert [text for text in only_in_plain if text not in plain or text in full] == []
    assert "TO COMPLETE: the retention period" in plain


def test_the_summary_was_written_for_the_columns_that_there_are():
    """A new column about participants must be described in the summary, and then added here."""
    described = {
        Annotator: "id study seat pseudonym ticket platform_id person_key submission_id "
        "completion_code consented_at started_at lease_ends_at finished_at screened_at "
        "withdrawn_at commented_at debriefed_at redirected_at is_released comment median_seconds "
        "failed_checks bonus_earned flags exclusion",
        Trial: "id annotator position kind card beside expected shown_at answered_at phase answers "
        "signals",
    }
    for model, names in described.items():
        assert {field.name for field in model._meta.concrete_fields} == set(names.split())
