"""The summary for an ethics board, in Markdown. Every statement follows from the study's settings.

A change to what is stored about participants, or to who can see it, must be made here too.
"""

from collections.abc import Iterable, Iterator, Sequence

from apps.annotate.views import COOKIE_LIFE
from apps.studies.models import Study
from apps.studies.seats import seats_each
from apps.studies.services import studies_exclusive_of
from ml.pages.page import PageKind
from ml.pages.questions.base import MOMENT_PHRASES, WORD_BLANK, Question
from ml.results.forecast import Aim, Dimensions
from ml.results.plain import markdown_text
from ml.study.signals import SIGNAL_PHRASES, SIGNALS

from .ethics_pages import pages_file_name, questionnaire_title, study_secrets
from .inert_html import redacted

_RECRUITING = {
    "link": "Participants follow one shared link.",
    "personal": "Each participant gets a personal link, which carries an id that the researcher "
    "assigns.",
    "prolific": "Participants are recruited and paid on Prolific.",
}


def summary_markdown(study: Study, aim: Aim) -> str:
    sections = {
        "For the researcher to complete": _researchers_details(),
        "What participants do": _task(study),
        "Participants and recruiting": _recruiting(study),
        "Time and pay": _pay(study, aim),
        "Consent and debriefing": _consent(study),
        "Checks, screening and exclusion": _checks(study),
        "What is stored about each participant": _stored(study),
        "Cookies, addresses and logs": _traces(study),
        "Withdrawing": _withdrawing(study),
        "Who can see the data": _access(study),
        "The pages": _page_links(study),
    }
    parts = [
        f"# Summary for ethics review: {_users_text(study, study.title)}",
        *["**This study is a simulation. Its answers come from scripts.**"] * study.is_simulated,
        "This summary is generated from the study's settings. Only the researcher can supply what "
        "is marked TO COMPLETE.",
    ]
    for heading, statements in sections.items():
        parts += [f"## {heading}", "\n".join(f"- {statement}" for statement in statements)]
    return "\n\n".join(parts) + "\n"


def _researchers_details() -> Iterator[str]:
    yield _blank("the researchers, their institution and their contact details")
    yield _blank("the approval number")
    yield _blank("the purpose of the study, and its risks and benefits")
    yield _blank("the data controller, and the legal basis for processing")
    yield _blank("where the server and its backups are, and who administers them")
    yield "The software deletes nothing after a set time. " + _blank("the retention period")


def _task(study: Study) -> Iterator[str]:
    design, protocol = study.design, study.protocol
    yield (
        f"Participants read texts and answer questions about them in a web browser. The protocol "
        f"is “{protocol.title}”, with {_count(len(protocol.conditions), 'condition')}. "
        + (
            "Each person has every condition."
            if len(protocol.groups) == 1
            else "Each person has one."
        )
        * (len(protocol.conditions) > 1)
    ).strip()
    studied = sum(part.count for part in protocol.parts if part.is_studied)
    practice = study.items.filter(is_practice=True).count()
    yield (
        f"Each person completes {_count(protocol.answers, 'page')} of questions about items"
        + f", reads {_count(studied, 'page')} of examples" * bool(studied)
        + f", and practises first on {_count(practice, 'item')}" * bool(practice)
        + "."
    )
    if questions := _main_questions(study):
        yield f"The main question is {' or '.join(questions)}"
    for extra in design.extras:
        need = "required" if extra.required else "optional"
        yield (
            f"{MOMENT_PHRASES[extra.when].capitalize()}, they are asked {_quoted(study, extra)} "
            f"({extra.describe()}; {need}{'; only with explanations' * extra.explained_only})."
        )
    if design.feedback:
        yield "After each item, they are told whether they were right."
    if design.time_limit:
        yield (
            f"Each item's page has a time limit of {design.time_limit:g} seconds. A later answer "
            "is accepted, and marked as late."
        )
    yield _blank("whether any text could distress a reader")


def _main_questions(study: Study) -> list[str]:
    pages = (q.pages.filter(kind=PageKind.ITEM).first() for q in study.questionnaires.all())
    asked = (page.parsed.main_question for page in pages if page)
    return list(dict.fromkeys(_quoted(study, question) for question in asked if question))


def _recruiting(study: Study) -> Iterator[str]:
    recruiting, questionnaires = study.recruiting, study.questionnaires.count()
    yield (
        f"The study has places for {_count(study.seats.count(), 'participant')}"
        + f": {seats_each(study):,} in each of {questionnaires} questionnaires. The software "
        "assigns each person to one of those with the fewest people" * (questionnaires > 1) + "."
    )
    yield (
        "More people than that may take part. A place is offered again if its holder withdraws, "
        f"is screened out or excluded, or gives no answer for {recruiting.lease_minutes:g} "
        "minutes. The researcher can also add places."
    )
    yield _RECRUITING[recruiting.platform]
    if studies_exclusive_of(study) or recruiting.exclusive_of:
        yield "Someone whose id has taken part in a related study of this project is turned away."
    yield _blank("who is eligible, and how they are invited")


def _pay(study: Study, aim: Aim) -> Iterator[str]:
    minutes, money, design = study.workload.minutes, study.recruiting.money, study.design
    size = Dimensions.of(study.protocol, minutes, seats_each(study))
    yield f"Taking part is estimated to take {minutes} minutes."
    yield (
        f"At {money(aim.rate)} an hour, the planned pay for that time is "
        f"{money(aim.rate * minutes / 60)} a person."
        + f" {_blank('the currency')}"
        * (not study.recruiting.currency)
    )
    if design.bonus_per_correct:
        yield (
            f"Those who finish also earn a bonus of {money(design.bonus_per_correct)} for each "
            f"right {'final ' * (study.protocol.answers > study.protocol.trials)}answer"
            f"{' given in time' * bool(design.time_limit)}, up to {money(size.bonus)}."
        )
    yield (
        f"For all places, that comes to {'at most ' * bool(size.bonus)}{money(aim.cost(size))}, "
        + (f"with a platform fee of {aim.fee:.0%}." if aim.fee else "before any platform's fee.")
    )
    yield (
        "Everyone who finishes gets a completion code, even if they are flagged or excluded. The "
        "software never rejects a submission."
    )
    yield (
        "Someone who does not finish gets no completion code. "
        + _blank("whether and how they are paid for their time")
    )


def _consent(study: Study) -> Iterator[str]:
    pages = study.pages
    wording = "the researcher's own" if pages.consent else "the software's standard"
    yield (
        f"The first page asks for consent, in {wording} text. Nothing is stored about a person "
        "until they agree."
    )
    yield f"Above the button, it says: “{_users_text(study, study.phrases['consent_confirm'])}”"
    if study.checks.signals:
        yield "The consent page lists the signals described below."
    yield (
        "Those who finish read a debrief. Those who stop or withdraw earlier, or are screened out, "
        "do not see it."
        if pages.debrief
        else "There is no debrief."
    )
    if not pages.contact:
        yield "The study sets no contact section. " + _blank(
            "how participants reach the researcher"
        )
    yield (
        "Participants are not told the name of their condition. "
        + _blank("whether anything shown is misleading, such as a random or placebo explanation")
    )


def _checks(study: Study) -> Iterator[str]:
    checks = study.checks
    if checks.comprehension:
        yield (
            f"The study has {_count(len(checks.comprehension), 'comprehension question')} about "
            f"the instructions, with {checks.tries} tries at each. Someone who runs out of tries "
            "is screened out before the task, and is told to ask the researcher about pay."
        )
    else:
        yield "No check screens anyone out."
    if checks.attention:
        yield f"The items include {_count(checks.attention, 'attention check')}."
    phrases = {flag: checks.flag_phrases[flag] for flag in checks.possible_flags}
    if rules := [phrase for flag, phrase in phrases.items() if flag in checks.exclude]:
        yield f"A person is excluded from the analysis automatically for: {'; '.join(rules)}."
    if others := [phrase for flag, phrase in phrases.items() if flag not in checks.exclude]:
        yield f"A person is flagged for the researcher, but not excluded, for: {'; '.join(others)}."
    yield (
        "The answers of people who do not finish are kept, and "
        f"{'left out of' if 'incomplete' in checks.exclude else 'included in'} the analysis."
    )
    yield (
        "The researcher can exclude a person by hand, with a recorded reason. Participants are not "
        "told of a flag or an exclusion, and neither changes their pay."
    )


def _stored(study: Study) -> Iterator[str]:
    extras, signals = study.design.extras, study.checks.signals
    yield "A random pseudonym, their questionnaire and their completion code."
    yield _stored_id(study)
    yield "Their answer to every question, including any checks and practice."
    if about := [e for e in extras if e.is_about_person and not e.is_private]:
        yield (
            "Among those, the answers that describe the person or their views, including any "
            f"demographics: {_all_quoted(study, about)}"
        )
    written = [_quoted(study, extra) for extra in extras if extra.is_private]
    if written := written + ["a closing comment"] * study.pages.comments:
        yield f"Free text, in which people could identify themselves: {', '.join(written)}."
    else:
        yield "No free text is collected."
    yield (
        "Timestamps: when they consented, started, were shown and answered each page, passed the "
        "closing pages, and finished, withdrew or were screened out."
    )
    yield (
        "Their median time on an item, the number of attention checks failed, any flags, and any "
        "exclusion with its reason, author and time."
    )
    if signals:
        yield (
            "For each page, signals that a chatbot may have been used: "
            f"{'; '.join(SIGNAL_PHRASES[signal] for signal in signals)}. They are stored only as "
            f"numbers ({_signal_columns(signals)}). Keystrokes, the clipboard's contents and "
            "activity outside the page are not recorded. Without JavaScript, nothing is counted."
        )
    else:
        yield "Copying, pasting, keystrokes and leaving the tab are not recorded."
    if study.design.bonus_per_correct:
        yield "The bonus that they earned."
    if study.recruiting.platform == "prolific":
        yield "The status of their Prolific submission, and any bonus paid through Prolific."


def _stored_id(study: Study) -> str:
    recruiting = study.recruiting
    purpose = "so that they can be paid and recognised if they return"
    if recruiting.platform == "prolific":
        return f"Their Prolific id and submission id, {purpose}."
    if _needs_id(study):
        return f"The id in their link, and a session id if it has one, {purpose}. " + _blank(
            "what the ids are, and who can link them to a person"
        )
    return (
        "No id is required. If their link carries a participant id, it is stored with any session "
        f"id, {purpose}."
    )


def _signal_columns(signals: Sequence[str]) -> str:
    names = [name for signal in signals for name in SIGNALS[signal].counts]
    return ", ".join(names + ["sent_characters"] * ("typing" in signals)).replace("_", " ")


def _traces(study: Study) -> Iterator[str]:
    yield (
        "No cookie is set for participants."
        if _needs_id(study)
        else f"Someone whose link has no id gets one cookie, kept for {COOKIE_LIFE.days} days. It "
        "holds their signed pseudonym, so that they can continue where they left off."
    )
    yield (
        "Until it is closed, the browser tab remembers whether they turned off keyboard shortcuts"
        + ", and the latest page's address and signal counts" * bool(study.checks.signals)
        + "."
    )
    yield (
        "The software stores no participant's IP address or browser details, and keeps no access "
        "log. It logs only warnings and errors, with the private part of a page's URL removed."
    )
    yield (
        "A proxy or hosting provider in front of the server may log IP addresses and URLs, which "
        "can hold a participant's id or private link. " + _blank("what they log, and for how long")
    )
    yield "The pages load nothing from other sites."
    if (url := study.recruiting.completion_url) or study.recruiting.platform == "prolific":
        carried = [name for name in ("code", "id") if f"{{{name}}}" in (url or "{code}")]
        yield (
            f"The last page {'sends' if study.recruiting.redirect else 'links'} participants to "
            + ("another site" if url else "Prolific")
            + f", with their {' and '.join(carried)}" * bool(carried)
            + "."
        )


def _withdrawing(study: Study) -> Iterator[str]:
    yield "Participants can stop by closing the page. Their answers until then are kept."
    yield (
        "The pages after consent have a link to withdraw. It still works after they finish, for "
        "anyone who has kept their own page's URL, and the researcher can send them that URL."
    )
    yield (
        "Withdrawing erases at once their answers, free text, comment, times on each page, "
        f"{'signal counts, ' * bool(study.checks.signals)}check results and flags."
    )
    yield (
        "Withdrawing keeps their pseudonym, questionnaire, any ids, their completion code, the "
        "times at which they consented, started, ended and withdrew, any bonus and payment "
        "records, and any exclusion with its reason. This is so that they can be paid, and are "
        "recognised if they return."
    )
    yield (
        "Withdrawing does not alter exports, bundles or backups that were made earlier. "
        + _blank("how withdrawals are applied to those")
    )


def _access(study: Study) -> Iterator[str]:
    signals = " signal counts," * bool(study.checks.signals)
    yield (
        "Every member of the project can see and export, under pseudonyms, the answers, durations,"
        f"{signals} flags, exclusions, free text and comments."
    )
    yield (
        "Only the project's editors and owners can see ids, completion codes and participants' own "
        "links. One export, payments.csv, links ids to pseudonyms."
    )
    yield "Whoever administers the server or holds a backup can read everything that is stored."
    yield (
        "The bundle for reviewers and other researchers has, under pseudonyms, each person's "
        f"answers (including any demographics), durations,{signals} flags, and exclusions with "
        "their reasons and times. It has no ids, completion codes, free text or comments."
    )
    yield _blank("who the project's members are, and what will be shared or published")


def _page_links(study: Study) -> Iterator[str]:
    for questionnaire in study.questionnaires.all():
        title = markdown_text(questionnaire_title(questionnaire))
        yield f"[{title}]({pages_file_name(questionnaire)})"


def _needs_id(study: Study) -> bool:
    return study.recruiting.platform != "link" or bool(study.recruiting.id_parameter)


def _users_text(study: Study, text: str) -> str:
    return markdown_text(redacted(text, study_secrets(study)))


def _quoted(study: Study, question: Question) -> str:
    return f"“{_users_text(study, question.prompt(study.phrases).replace(WORD_BLANK, '…'))}”"


def _all_quoted(study: Study, questions: Iterable[Question]) -> str:
    return ", ".join(_quoted(study, question) for question in questions) + "."


def _blank(what: str) -> str:
    return f"**[TO COMPLETE: {what}]**"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
