"""Every word of ours that an annotator reads. A study's `[phrases]` translates or rewords any."""

import re
from collections.abc import Mapping

from ..errors import suggestion

_BLANK = re.compile(r"\{(\w*)\}")

Phrases = Mapping[str, str]
"""A study's wording, by key."""

PHRASES = {
    # Consent
    "invitation": "An invitation to a research study",
    "consent_task": "You will read {count} texts and answer questions about them. It takes "
    "about {minutes} minutes, and needs no special knowledge.",
    "consent_data": "We store your answers and how long each took, under a code. We do not ask for "
    "your name or store your IP address. If your link carries an id, we keep it only to pay you "
    "and to know you if you come back. The answers are used for research, and may be published "
    "without anything that identifies you. Your browser may keep a cookie, only so that you can go "
    "on where you left off.",
    "consent_choice": "Taking part is your choice. You can stop at any time by closing the page, "
    "and the answers you gave until then are kept. To have them erased, use the link at the foot "
    "of any later page.",
    "consent_signals": "To check the quality of the answers, the study’s pages also count:",
    "consent_signals_copy": "how often you copy text from a page",
    "consent_signals_paste": "how often you paste into an answer box, and how many characters",
    "consent_signals_tab": "how often you leave this browser tab, and for how long",
    "consent_signals_typing": "how many characters you type in an answer box, and how many you "
    "send",
    "consent_signals_use": "For this, we store only counts and lengths of time. We do not record "
    "which keys you press, what you copy, or what you do outside this page. These counts do not "
    "change your pay.",
    "consent_confirm": "By going on, you confirm that you are 18 or older and agree to take part.",
    "agree": "I agree to take part",
    "decline": "If you would rather not, close this page. Nothing has been stored.",
    # Instructions
    "instructions": "Instructions",
    "simulatability_heading": "Guess what the model decided",
    "simulatability_task": "A computer model has read some texts and put each into one of the "
    "categories below. It is not always right.\n\nFor each text, choose the category that you "
    "think the model chose, even if you would choose another yourself.",
    "simulatability_question": "What did the model decide?",
    "accuracy_heading": "Find the right category",
    "accuracy_task": "Each text in this study belongs to one of the categories below. A computer "
    "model has read the texts too. It is not always right.\n\nFor each text, choose the category "
    "that you think is correct, whatever the model may have chosen.",
    "accuracy_question": "Which is the correct answer?",
    "simulatability_edit_question": "What did the model decide for the changed text?",
    "accuracy_edit_question": "Which is the correct answer for the changed text?",
    "simulatability_options_heading": "Guess what the model answered",
    "simulatability_options_task": "A computer model has answered some multiple-choice questions. "
    "It is not always right.\n\nFor each question, choose the answer that you think the model "
    "chose, even if you would choose another yourself.",
    "accuracy_options_heading": "Find the right answer",
    "accuracy_options_task": "You will answer some multiple-choice questions. A computer model has "
    "answered them too. It is not always right.\n\nFor each question, choose the answer that you "
    "think is correct, whatever the model may have chosen.",
    "simulatability_related_question": "What did the model decide for the related text?",
    "accuracy_related_question": "Which is the correct answer for the related text?",
    "final_question": "What is your final answer?",
    "ratings_heading": "Give your opinion",
    "ratings_task": "You will read some texts, and answer questions about them. We want your own "
    "opinion, so there are no right or wrong answers.",
    "preference_heading": "Choose the better explanation",
    "preference_task": "You will read some texts. Each comes with two explanations of how a "
    "computer model dealt with it.\n\nChoose the explanation that you find better. We want your "
    "own opinion, so there are no right or wrong answers.",
    "preference_question": "Which explanation is better?",
    "may_abstain": "You can also choose “{label}”.",
    "categories": "Categories",
    "reading": "What you will see",
    "reading_plain": "You will see each text on its own, with no hints from the model.",
    "reading_words": "Some words are marked to show how they moved the model. You are not told "
    "what it decided.",
    "reading_words_told": "Some words are marked to show how they moved the model.",
    "reading_signs": "A blue word with a solid line pushed the model towards its decision, "
    "whichever category that was. An orange word with a dashed line pushed it away from that "
    "decision. A thicker line means a stronger push, and an unmarked word mattered little.",
    "reading_importance": "Some words are marked to show how much they mattered to the model. You "
    "are not told what it decided.",
    "reading_importance_told": "Some words are marked to show how much they mattered to the model.",
    "reading_importance_lines": "A thicker line and a darker shade mean that the word mattered "
    "more, and an unmarked word mattered less. The marks do not say which category a word points "
    "to.",
    "reading_classes": "Some words are marked to show which category they point to. Each category "
    "has its own colour and its own kind of line, as in the key under the text. A thicker line "
    "means that the word counts for more.",
    "reading_spans": "The highlighted words are the ones that the model picked out as mattering "
    "most. You are not told what it decided.",
    "reading_spans_told": "The highlighted words are the ones that the model picked out as "
    "mattering most.",
    "reading_rest": "The model read the other words too. In some texts it may have picked out "
    "nothing.",
    "reading_examples": "The model decides by comparing a text with examples that it has learned "
    "from. Below each text you will see some of those examples.",
    "reading_labels": "Each example is shown with its own category.",
    "reading_attention": "The highlighted words are the ones that the model paid most attention to "
    "in each example. Read the text first, then see which examples are like it.",
    "reading_cases": "Below each text you will see some other texts, chosen to show how the model "
    "decides. Read the text first, then see which examples are like it.",
    "reading_text": "With each text you will see the model's decision explained in words.",
    "reading_hidden": "Where an explanation has […], we have hidden the name of an answer.",
    "reading_decision": "You will also see what the model decided for each text.",
    "reading_confidence": "You will see how sure the model was of its decision, from 0% to 100%. A "
    "model can be sure and still be wrong.",
    "reading_reasons": "You will see reasons for one or more of the possible answers. A reason may "
    "be given for a wrong answer.",
    "reading_pairs": "The texts come in pairs. Each answer is about the two together.",
    "reading_edit": "Each page shows a text and what the model decided for it. Below that is a "
    "copy in which some words have been changed. Your answer is about the changed copy. A change "
    "may or may not alter the model's decision.",
    "reading_related": "Each page shows a text and what the model decided for it. Below that is a "
    "related text. Your answer is about the related text. The model may or may not decide the same "
    "for it.",
    "reading_twice": "The study is in two parts. You answer for the same texts in both.",
    "reading_advice": "Each text has two pages. On the first, you answer on your own. On the "
    "second, you answer again, and may keep your answer or change it. What follows is about the "
    "second page.",
    "reading_advice_shown": "Each text has two pages, and you answer on both. The second may tell "
    "you more about the model's decision. You may keep your answer or change it.",
    "reading_compare": "Each page shows two explanations, called A and B. Which kind of "
    "explanation is A and which is B changes from page to page.",
    "reading_pointed": "One word of each text has a box around it. You will be asked about that "
    "word.",
    "reading_mixed": "The pages are of different kinds, as described below. The question is always "
    "the same.",
    "kind_count": "Kind of page {number} of {count}",
    "kind_of_explanation": "Kind of explanation {number} of {count}",
    "reading_parts": "The study is in parts. In some you study examples with their answers, and in "
    "the others you answer for yourself.",
    "sample_text": "Heavy [showers] today, with some [sunshine] later.",
    "sample_wet_text": "Steady [rain] all afternoon.",
    "sample_dry_text": "[Clear skies] and warm.",
    "sample_wet": "Wet",
    "sample_dry": "Dry",
    "sample_words": "In this made-up case, a model sorts weather reports into wet and dry. "
    "“Showers” pushed it strongly towards its decision and “sunshine” pushed it away, so it "
    "probably decided on wet.",
    "sample_words_shown": "In this made-up case, a model sorts weather reports into wet and dry. "
    "“Showers” pushed it strongly towards its decision, and “sunshine” pushed it away.",
    "sample_importance": "In this made-up case, a model sorts weather reports into wet and dry. "
    "“Showers” mattered much more to it than “sunshine”, so it probably decided on wet.",
    "sample_importance_shown": "In this made-up case, a model sorts weather reports into wet and "
    "dry. “Showers” mattered much more to it than “sunshine”.",
    "sample_classes": "In this made-up case, a model sorts weather reports into wet and dry. "
    "“Showers” points strongly to wet and “sunshine” less strongly to dry, so it probably decided "
    "on wet.",
    "sample_classes_shown": "In this made-up case, a model sorts weather reports into wet and dry. "
    "“Showers” points strongly to wet, and “sunshine” less strongly to dry.",
    "sample_spans_shown": "In this made-up case, a model sorts weather reports into wet and dry. "
    "It picked out “showers” as the word that mattered most.",
    "sample_examples_shown": "In this made-up case, a model sorts weather reports into wet and "
    "dry. The text is more like the first example, which is about rain.",
    "sample_reasons_shown": "In this made-up case, a model sorts weather reports into wet and dry, "
    "and its decision is explained in words.",
    "sample_plain_shown": "In this made-up case, a model sorts weather reports into wet and dry.",
    "sample_edited_text": "Heavy clouds today, with some sunshine later.",
    "sample_edit": "In the copy, “showers” has become “clouds”. Your answer would be about that.",
    "sample_accuracy": "The model may be wrong, so you would judge for yourself whether the report "
    "is wet or dry.",
    "sample_spans": "In this made-up case, a model sorts weather reports into wet and dry. It "
    "picked out “showers”, so it probably decided on wet.",
    "sample_examples": "In this made-up case, a model sorts weather reports into wet and dry. The "
    "text is more like the first example, which is about rain, so the model probably decided on "
    "wet.",
    "sample_reason": "Most of the report is about rain.",
    "sample_reasons": "In this made-up case, a model sorts weather reports into wet and dry. The "
    "explanation speaks of rain, so the model probably decided on wet.",
    "before": "Before you start",
    "before_count": "There are {count} texts, one to a page. If you are unsure, give your best "
    "guess. You cannot change an answer once you have sent it.",
    "before_count_stages": "There are {count} texts. If you are unsure, give your best guess. You "
    "cannot go back to an earlier page.",
    "before_count_pages": "There are {count} pages to answer. If you are unsure, give your best "
    "guess. You cannot go back to an earlier page.",
    "before_check": "First come some questions about these instructions. You have {tries} tries at "
    "each, and can read the instructions again meanwhile.",
    "before_practice": "You will practise before the real texts begin.",
    "before_feedback": "After each text, you will be told whether you were right.",
    "before_time": "You have {seconds} seconds for each page. If time runs out, you must still "
    "answer, but your answer is marked as late.",
    "before_bonus": "You earn a bonus of {amount} for each right answer. It is paid after you "
    "finish the study.",
    "before_bonus_final": "Only your final answer to each text counts for the bonus.",
    "before_bonus_late": "A text earns no bonus if an answer to it is late.",
    "before_break": "To take a break, keep this page open or bookmark it. It brings you back to "
    "where you were.",
    "start": "Start",
    # Parts
    "part_count": "Part {number} of {count}",
    "part_learn": "First come some examples to learn from. Each shows a text, what the model "
    "decided, and the correct answer. Look for patterns in what the model gets right and wrong.",
    "part_learn_unlabelled": "First come some examples to learn from. Each shows a text and what "
    "the model decided. Look for patterns in its decisions.",
    "part_before": "Now answer for some new texts, using what you have learned. You will not be "
    "told whether you are right.",
    "part_unexplained": "First, answer for each text. You will not be told whether you are right.",
    "part_relearn": "Next come the same examples as before. Study them once more.",
    "part_after": "Now answer for the same texts as before. You may keep an earlier answer or "
    "change it.",
    "example_count": "Example {number} of {count}",
    "previous_example": "Look at the previous example again",
    "go_on": "Go on from where you were",
    "start_heading": "A few questions first",
    "middle_heading": "You are halfway",
    # A text
    "count": "Text {number} of {count}",
    "first_text": "First text",
    "second_text": "Second text",
    "key": "Key",
    "key_for": "[towards] the model’s decision",
    "key_against": "[away from] it",
    "key_mattered": "[mattered] to the model",
    "key_class_for": "points to [{label}]",
    "key_class_against": "points away from [{label}]",
    "key_chosen": "[picked out] by the model",
    "key_unread": "[not read] by the model",
    "key_added": "[new] words",
    "key_removed": "[removed] words",
    "original": "The original text",
    "edit": "The changed text",
    "related": "A related text",
    "side_left": "Explanation A",
    "side_right": "Explanation B",
    "no_explanation": "No explanation is given.",
    "first_answer": "Your first answer:",
    "time_left": "Seconds left:",
    "time_limit": "Seconds for this page:",
    "time_up": "Time is up. Please answer now.",
    "examples": "Examples that the model learned from",
    "cases": "Examples",
    "explanation": "Explanation",
    "whole_example": "Read the whole example",
    "reasons": "Reasons",
    "decision": "The model decided:",
    "confidence": "The model’s confidence:",
    "next": "Next",
    "finish": "Finish",
    "again": "Show the instructions again",
    "error": "Error:",
    "unanswered": "Choose an answer before you go on",
    "choose": "Choose one of these.",
    "kept": "You had already answered that page, perhaps in another tab. Your first answer "
    "was kept.",
    "keys": "Answer with the number keys, then Enter",
    # What a screen reader says of a marked word
    "for_1": "slightly towards",
    "for_2": "towards",
    "for_3": "strongly towards",
    "against_1": "slightly away from",
    "against_2": "away from",
    "against_3": "strongly away from",
    "mattered_1": "mattered a little",
    "mattered_2": "mattered",
    "mattered_3": "mattered a lot",
    "chosen": "highlighted",
    "attended": "highlighted",
    "unread": "not read",
    "added": "new",
    "removed": "removed",
    "pointed": "the word in question",
    # Extra questions
    "extra_confidence": "How sure are you of your answer?",
    "extra_helpful": "How helpful was the explanation?",
    "extra_helpful_overall": "All in all, how helpful were the explanations?",
    "extra_strategy": "How did you decide on your answers?",
    "scale_low": "Not at all",
    "scale_high": "Very",
    "disagree": "Strongly disagree",
    "agree_fully": "Strongly agree",
    "rate_each": "Give a rating for every statement.",
    "tick_any": "Choose all that apply.",
    "choose_any": "Choose at least one of these.",
    "tap_words": "Tap a word to mark it, and again to undo that.",
    "drag_words": "You can also drag across words, or use the arrow keys and the space bar.",
    "mark_words": "Mark at least one word.",
    "number": "Write a number, such as 12 or 3.5.",
    "number_low": "The number should be {limit} or more.",
    "number_high": "The number should be {limit} or less.",
    "number_step": "The number should go in steps of {step}.",
    "optional": "You can leave this out.",
    "anonymous": "Please do not write anything that identifies you.",
    "write": "Write an answer here.",
    "unfinished": "Check your answers before you go on",
    "closing_heading": "Before you finish",
    # Checks and practice
    "attention": "This page checks that you are reading. Please choose “{label}”.",
    "attention_option": "Option {number}",
    "check_count": "Question {number} of {count}",
    "check_again": "That was not right. Read the instructions below and try again. Tries left: "
    "{tries}.",
    "practice_count": "Practice {number} of {count}",
    "right": "That is right.",
    "wrong": "Not this time.",
    "no_choice": "You did not choose.",
    "yours": "You chose:",
    "truth": "The correct answer is:",
    "edit_decision": "For the changed text, the model chose:",
    "edit_truth": "For the changed text, the correct answer is:",
    "related_decision": "For the related text, the model chose:",
    "related_truth": "For the related text, the correct answer is:",
    "practice_ends": "That was the last practice.",
    "practice_over": "That was the last practice. From here on you will not be told whether you "
    "are right.",
    # The end
    "comment_heading": "Any comments?",
    "comment": "Your answers are stored. Was anything unclear, or did anything go wrong? You can "
    "leave this empty. Please do not write anything that identifies you.",
    "comment_long": "That is over {count} characters. Please shorten it.",
    "debrief_heading": "About this study",
    "contact": "Contact",
    "thanks": "Thank you",
    "finished": "You have finished, and all your answers are stored.",
    "bonus_later": "Any bonus that you earned will be paid separately.",
    "code": "Your completion code",
    "code_use": "If you were asked for a code, copy this one. Then you can close the page.",
    "go_back": "Go back and record that you finished",
    "withdraw": "Withdraw and erase my answers",
    "withdraw_heading": "Withdraw from this study?",
    "withdraw_body": "All your answers and any comment will be erased, and you cannot take part "
    "again. This cannot be undone. We keep only a record that you came, so that anything you are "
    "owed can be paid.",
    "stay": "No, take me back",
    # Pages with no way on
    "withdrawn_heading": "You have withdrawn",
    "withdrawn": "Your answers have been erased.",
    "screened_heading": "The study ends here for you",
    "screened": "Thank you for trying. Your answers about the instructions were not the ones we "
    "needed, so there is nothing more for you to do.",
    "screened_pay": "There is no completion code. If you were offered pay, ask the researcher "
    "about pay for the time that you spent.",
    "no_contact": "You can reach the researcher through the place where you found this study.",
    "returning_heading": "You have been here before",
    "returning": "This browser has already been used for this study.",
    "someone_else": "That was someone else. Start as a new participant.",
    "full_heading": "This study is full",
    "full": "Thank you for coming. Every place has been taken, so there is nothing for you to do.",
    "unopened_heading": "This study is not open yet",
    "unopened": "Your link is right. Try it again later.",
    "paused_heading": "This study is paused",
    "paused": "No one new can join for now. Try your link again later.",
    "closed_heading": "This study has closed",
    "closed": "Thank you for coming. No one new can join.",
    "exclusive_heading": "You cannot take part in this study",
    "exclusive": "You have taken part in a related study, so there is nothing for you to do here.",
    "unknown_heading": "Your link is incomplete",
    "unknown": "It should carry your own id, but that is missing or was not filled in. Open the "
    "study again from where you found it, or tell the researcher. Nothing has been stored.",
    "resume": "If you had already started, go back to the page where you left off, from your "
    "bookmarks or your browser’s history.",
    "give_back": "If you are not going to finish, please return your submission on Prolific. That "
    "does not count against you.",
    "give_back_link": "Return to Prolific",
}

NO_MODEL_PHRASES = {
    "accuracy_task": "Each text in this study belongs to one of the categories below.\n\nFor each "
    "text, choose the category that you think is correct.",
    "accuracy_options_task": "You will answer some multiple-choice questions. For each, choose the "
    "answer that you think is correct.",
    "preference_task": "You will read some texts. Each comes with two explanations.\n\nChoose the "
    "explanation that you find better. We want your own opinion, so there are no right or wrong "
    "answers.",
    "reading_plain": "You will see each text on its own.",
    "reading_text": "With each text you will see an explanation in words.",
}
"""The wording that replaces ours in a study with no model."""

_STAND_INS = {
    "sample_words_shown": "sample_words",
    "sample_spans_shown": "sample_spans",
    "sample_examples_shown": "sample_examples",
    "sample_reasons_shown": "sample_reasons",
    "part_learn_unlabelled": "part_learn",
    "edit_decision": "decision",
    "edit_truth": "truth",
    "no_choice": "wrong",
} | dict.fromkeys(
    [
        *("sample_edit", "sample_accuracy", "previous_example", "screened_pay", "no_contact"),
        "drag_words",
    ],
    "",
)
"""For phrases that format 1 lacked: the phrase that can stand in, or none if it can be left out."""


def complete_phrases(given: Phrases, *, avoid_ours: bool = True) -> dict[str, str]:
    """Fill in the missing phrases.

    With `avoid_ours`, a translation or an open study gets no new English where it can do without.
    """
    phrases = PHRASES | dict(given)
    missing = [key for key in _STAND_INS if avoid_ours and key not in given]
    return phrases | {
        key: given[other] if other else ""
        for key in missing
        if (other := _STAND_INS[key]) in given or not other
    }


def filled(phrase: str, **values: object) -> str:
    return _BLANK.sub(lambda blank: str(values[blank[1]]), phrase)


def bracketed(phrase: str, *marks: str) -> list[tuple[str, str]]:
    """Cut a phrase into (string, mark) pieces. Its parts in square brackets take the marks."""
    parts = re.split(r"\[([^][]+)\]", phrase)
    return [(part, marks[i // 2] if i % 2 else "") for i, part in enumerate(parts) if part]


def check_phrases(phrases: Phrases) -> None:
    for key, phrase in phrases.items():
        if key not in PHRASES:
            raise ValueError(f"unknown key {key!r}. {suggestion(key, PHRASES)}")
        if not phrase.strip():
            raise ValueError(f"{key!r} is empty.")
        if key.startswith("consent_signals") and not any(map(str.isalpha, phrase)):
            raise ValueError(f"{key!r} has no words. People must be told what is counted.")
        blanks = sorted(set(_BLANK.findall(PHRASES[key])))
        if set(_BLANK.findall(phrase)) != set(blanks):
            needed = " and ".join(f"{{{blank}}}" for blank in blanks) or "nothing"
            raise ValueError(f"{key!r} should have {needed} in curly brackets.")
        marked = PHRASES[key].count("[")
        if marked and len(re.findall(r"\[[^][]+\]", phrase)) != marked:
            raise ValueError(f"{key!r} should have {marked} part(s) in square brackets, to mark.")
