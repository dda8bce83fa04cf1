"""A paper's methods paragraph, written from the record of what happened in the study."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from ..conditions import PREFERENCE, RATINGS
from ..pages.phrases import PHRASES, Phrases
from ..pages.questions.base import MOMENT_PHRASES, WORD_BLANK, Question
from ..study.conditions import Condition
from ..study.edit_settings import EditSettings
from ..study.factors import levels_of
from ..study.fieldwork import RULES
from ..study.signals import SIGNAL_PHRASES
from .departures import amendment_sentences, departures, put_back, seats_verb
from .language_models import explanation_sentences, follow_up_sentences, model_sentences
from .method_sentences import method_sentences
from .notices import flag_notice, leak_notice
from .record import Record, Setup
from .statistics_paragraph import statistics
from .wording import count_of, join_words, people_count

_KINDS = {
    "protolm": "a Proto-lm model",
    "mrd": "an MRD rationalizer",
    "huggingface": "an existing classifier",
}
_ASKED = {
    "simulatability": "what the model had decided",
    "accuracy": "which label was correct",
    PREFERENCE: "which of the two was better",
    RATINGS: "only the questions below",
}
_PLATFORMS = {"link": "by a link", "personal": "by personal links", "prolific": "on Prolific"}
_STATUSES = {
    "finished": "finished",
    "answering": "had not finished yet",
    "incomplete": "stopped early",
    "screened out": "failed a comprehension check",
    "withdrawn": "withdrew",
}


def methods_paragraph(record: Record) -> str:
    setup = record.setup
    mark = ["The answers here were simulated by scripts, and say nothing of people."]
    sentences = [
        *design_sentences(setup),
        *_people(record),
        *leak_notice(setup),
        *statistics(record),
        *_departures(record),
    ]
    return " ".join(mark * setup.file.simulated + sentences)


def design_sentences(setup: Setup) -> Iterator[str]:
    for sentences in (_model, _prompts, _design):
        yield from sentences(setup)


def _model(setup: Setup) -> Iterator[str]:
    file, model, items = setup.file, setup.file.model, setup.scored_items
    yield f"We ran the study with secondguess {setup.versions.get('secondguess', '')}".strip() + "."
    if kind := _KINDS.get(str(model.get("kind"))):
        backbone = "a GRU" if model.get("backbone") == "gru" else str(model.get("backbone"))
        if "finetune" in model and backbone != "a GRU":
            backbone += ", fine-tuned" if model["finetune"] else ", frozen"
        yield f"The model was {kind} ({backbone})."
    elif model.get("kind") == "llm" and setup.prompting:
        yield from model_sentences(setup.prompting, model)
    elif file.has_model:
        yield "The model's predictions were made elsewhere."
    source = count_of(setup.evaluated_rows, "evaluation example" if file.has_model else "example")
    has_one_model = file.has_model and not file.each_condition_has_its_own_model
    if setup.model_accuracy is not None and has_one_model:
        subject = "The model" if setup.prompting else "It"
        yield f"{subject} was right on {setup.model_accuracy:.1%} of {source}."
        source = "those"
    if file.edit_source:
        yield from _edits(file.edit_source, setup)
        return
    how = {"balanced": "to balance right and wrong predictions of each class"}
    drawn = (
        f"We drew {count_of(len(items), 'item')} from {source} "
        f"{how.get(file.design.sampling, 'at random')} (seed {file.seed})"
    )
    if file.items.has_roles and len(setup.items) == setup.evaluated_rows:
        drawn = f"We used a fixed set of {count_of(len(items), 'item')}"
    wrong = f", and the model was wrong on {sum(item.is_wrong for item in items)}"
    yield f"{drawn}{wrong * (setup.has_gold and has_one_model)}."


def _prompts(setup: Setup) -> Iterator[str]:
    if prompting := setup.prompting:
        yield from explanation_sentences(prompting)
        has_prose = prompting.use("self_explain") or prompting.use("reasoning")
        if setup.file.items.options and has_prose:
            yield "References such as “option B” in its explanations became the option's text."


def _edits(source: EditSettings, setup: Setup) -> Iterator[str]:
    items = setup.scored_items
    if masked := source.masked_model:
        yield (
            f"A masked language model ({masked.backbone}) edited texts by replacing up to "
            f"{count_of(source.words, 'word')}, and no one labelled its edits."
        )
    elif source.kind == "llm" and setup.prompting:
        yield from follow_up_sentences(setup.prompting, len(set(source.strike or ())))
    else:
        yield f"{'Edited copies of the' if source.mark else 'Related'} texts came with the data."
    changed = sum(
        i.original is not None and i.original.model_output != i.model_output for i in items
    )
    truth = ", with the model right on half of the originals" * (
        setup.file.design.sampling == "balanced"
    )
    how = " so that the edit" if source.balance else ", without balancing: the second text"
    yield (
        f"We drew {count_of(len(items), 'item')} (seed {setup.file.seed}){how} changed the model's "
        f"output in {changed} and left it in {len(items) - changed}{truth}."
    )


def _design(setup: Setup) -> Iterator[str]:
    file, known, protocol = setup.file, setup.file.known_conditions(), setup.protocol
    conditions = [known[name] for name in setup.conditions]
    shown = [_shown(setup, name, known[name]) for name in setup.conditions]
    asked = join_words([_asked(setup, question) for question in file.design.asked], "or")
    either = "either " * (len(file.design.asked) > 1)
    lists = [own.show or () for own in file.own_conditions_in_use().values()]
    if len(shown) > 1 and any(len(entries) > 1 for entries in lists):
        # Semicolons keep apart conditions that are lists themselves.
        shown = [f"{'; '.join(shown[:-1])};", shown[-1]]
    yield from protocol.procedure(either + asked, join_words(shown, "or"))
    yield from protocol.allotment(setup.seats_each)
    if levels := levels_of(file.factors):
        factors = [f"{name} ({join_words(own, 'or')})" for name, own in levels.items()]
        yield f"The design was factorial, with the factors {join_words(factors)}."
    if any({"pe", "random"} & {*condition.settings.methods} for condition in conditions):
        labelled = "with" if file.design.show_labels else "without"
        yield f"Prototypes were shown {labelled} their classes."
    yield from method_sentences(setup)
    for name, accuracy in setup.own_models.items():
        right = "" if accuracy is None else f", right on {accuracy:.1%} of the examples,"
        if setup.shows_reasoning(name):
            items = setup.scored_items
            other = sum(item.cards[name].model_output != item.model_output for item in items)
            yield (
                f"{known[name].title} is scored against the answers that the model reached by "
                f"reasoning, which differed from its direct ones on {other} of the "
                f"{len(items)} items."
            )
        else:
            yield (
                f"{known[name].title} explained a model of its own{right} and is scored against "
                "that model's outputs."
            )
        if file.edit_source:
            cards = [item.cards[name] for item in setup.scored_items]
            changed = sum(card.stated_output != card.model_output for card in cards)
            yield f"The edits changed that model's output in {changed} of the {len(cards)} items."
    if own := [condition.title for condition in conditions if condition.settings.instructions]:
        yield f"{join_words(own)} had further instructions of {'their' if own[1:] else 'its'} own."
    if own := [c.title for c in conditions if c.settings.hidden_words is not None]:
        yield f"In {join_words(own)}, the names of the classes were hidden in the explanations."
    if file.items.options:
        yield "Each item had answer options of its own."
    if file.design.shuffle_options:
        yield "The choices were shuffled for each person and item."
    if choices := file.design.choices:
        yield f"People chose among {len(choices)} graded answers, each scored as one label."
    if file.design.abstain:
        yield f"People could abstain by choosing “{file.design.abstain}”."
    yield from _stakes(setup)
    also = "also " * (RATINGS not in file.design.asked)
    for moment, phrase in MOMENT_PHRASES.items():
        if own := [_extra(extra, setup.phrases) for extra in file.design.extras_at(moment)]:
            yield f"{phrase.capitalize()}, people were {also}asked {join_words(own)}."
    if file.points_at_a_word:
        how = "drawn at random" if file.items.word is None else "given with the data"
        yield f"The word in question was {how}, and boxed in the text."
    if own := [condition.title for condition in conditions if condition.settings.middle]:
        yield f"Halfway through, people in {join_words(own)} read a page that the others did not."
    if file.pages.middle:
        yield "Halfway through, they read a page of further information."
    if file.pages.debrief:
        yield "Those who finished were debriefed."
    extras = {
        "comprehension check": len(file.checks.comprehension),
        "practice item": sum(item.is_practice for item in setup.items),
        "attention check": file.checks.attention,
    }
    if had := [count_of(count, name) for name, count in extras.items() if count]:
        yield f"The study also had {join_words(had)}."
    if counted := [SIGNAL_PHRASES[name] for name in file.checks.signals]:
        yield (
            f"As the consent page disclosed, we watched for {join_words(counted)}, which could "
            "flag someone but not exclude them or change their pay."
        )


def _asked(setup: Setup, question: str) -> str:
    """Say what the main question asks, or quote it if the researcher has reworded it."""
    key = f"{question}_question"
    is_reworded = setup.phrases.get(key) != PHRASES.get(key) and setup.file.pages.is_english
    return f"“{setup.phrases[key]}”" if is_reworded else _ASKED[question]


def _stakes(setup: Setup) -> Iterator[str]:
    design = setup.file.design
    if design.feedback:
        yield "After each item, people were told the right answer."
    if design.time_limit:
        yield f"Each page had a time limit of {design.time_limit:g} seconds."
    if design.bonus_per_correct:
        amount = setup.file.recruiting.money(design.bonus_per_correct)
        final = "final " * (setup.protocol.answers > setup.protocol.trials)
        yield (
            f"Those who finished earned a bonus of {amount} "
            f"for each right {final}answer{' given in time' * bool(design.time_limit)}."
        )


def _shown(setup: Setup, name: str, condition: Condition) -> str:
    """Describe a condition. Where it lists what it shows, the blocks describe themselves."""
    settings, description = condition.settings, condition.description
    explained = [i for i in setup.items if i.is_learning or setup.protocol.explains_items]
    if name in setup.file.conditions and settings.show and not settings.description:
        blocks = explained[0].cards[name].blocks
        is_asked_for = settings.shows_output and not setup.protocol.shows_edits
        shown = [
            b.description for b in blocks if b.description and (is_asked_for or not b.states_output)
        ]
        description = join_words([*dict.fromkeys(shown)]) or "no explanation"
        description += f", by {join_words(settings.methods)}" * bool(settings.methods)
        if any(entry.only_output for entry in settings.show):
            description += ", explaining only the predicted class"
    return f"{description} ({condition.title})"


def _extra(extra: Question, say: Phrases) -> str:
    where = ", only with explanations" * extra.explained_only
    prompt = extra.prompt(say).replace(WORD_BLANK, "…")
    return f"“{prompt}” ({extra.describe()}{where})"


def _people(record: Record) -> Iterator[str]:
    setup, scores = record.setup, record.analysis.scores
    planned, when = setup.planned, "later" if setup.planned_each else "at some point"
    each = " in each questionnaire and condition" * (not setup.protocol.own_question)
    yield (
        f"We planned for {people_count(planned)}{each}"
        + f", {when} {seats_verb(setup)} to {setup.seats_each:,}" * (setup.seats_each != planned)
        + f", and recruited {_PLATFORMS[setup.file.recruiting.platform]}."
    )
    if record.is_running:
        yield "The study had not ended when these figures were taken."
    if not record.people:
        yield "No one had taken part."
        return
    statuses = Counter(person.status for person in record.people)
    ends = [
        f"{statuses[status]:,} {said}" for status, said in _STATUSES.items() if statuses[status]
    ]
    yield f"Of {people_count(len(record.people))} who consented, {join_words(ends)}."
    if silent := sum(p.status == "incomplete" and not p.answers for p in record.people):
        yield f"Of those who stopped early, {silent:,} answered no item."
    if left_out := _exclusion_phrases(record):
        yield f"We left out the answers of {join_words(left_out)}."
    if kept := len(put_back(record)):
        yield (
            f"We manually reinstated {people_count(kept)} who broke an exclusion rule, so the "
            "rules were not applied as planned."
        )
    scored = {response.annotator for response in record.responses if not response.excluded}
    fewest, most = (end(score.annotators for score in scores) for end in (min, max))
    yield (
        f"The {'scores' if setup.metrics else 'results'} rest on "
        f"{count_of(sum(s.answers for s in scores), 'answer')} from "
        f"{people_count(len(scored))}"
        + f" ({fewest}{f' to {most}' * (most > fewest)}{each})" * bool(each)
        + "."
    )
    yield from flag_notice(record)
    if setup.file.design.time_limit:
        late = sum(score.late_answers for score in scores)
        yield f"Of all their answers, {late:,} came late, and were kept."
    if minutes := [p.minutes for p in record.people if p.minutes is not None and not p.excluded]:
        yield f"Those who finished took a median of {median(minutes):.1f} minutes."


def _departures(record: Record) -> Iterator[str]:
    setup = record.setup
    if not setup.file.analysis.is_declared:
        # The sentences on the people have said whatever else was not as planned.
        yield from amendment_sentences(record)
    elif frozen := setup.hashes.get("study"):
        yield f"The study and its analysis plan were frozen on opening (SHA-256 {frozen[:16]}…)."
        found = departures(record)
        yield "The departures from that plan follow." if found else "We did not depart from them."
        yield from found


def _exclusion_phrases(record: Record) -> list[str]:
    by = {
        decision.annotator: decision.by if decision.excluded else ""
        for decision in record.decisions
    }
    reasons, flags = Counter[str](), record.setup.file.checks.flag_phrases
    for who, reason in {each.annotator: each.reason for each in record.analysis.excluded}.items():
        if not by.get(who):
            reasons["who had not finished"] += 1
        elif by[who] == RULES:
            broken = join_words([flags.get(flag, flag) for flag in reason.split(", ")])
            rule = "under a rule" if put_back(record) else "by a rule fixed before the study opened"
            reasons[f"{rule} ({broken})"] += 1
        else:
            reasons[f"by our own decision after it opened (“{reason}”)"] += 1
    return [f"{people_count(count)} {why}" for why, count in reasons.items()]
