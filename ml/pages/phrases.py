"""Every word of ours that an annotator reads. A study's `[phrases]` translates or rewords any.

They are for a reader whose English is a second language: short sentences, common words and no
idioms. A build stores them all with its study, so rewording one here changes no open study.
"""

import re
from collections.abc import Mapping

from ..errors import suggestion

_BLANK = re.compile(r"\{(\w*)\}")

Phrases = Mapping[str, str]
"""A study's wording, by key."""

PHRASES = {
    # Consent
    "invitation": "An invitation to a research study",
    "consent_task": "You will read {count} texts and answer questions about them. It takes about "
    "{minutes} minutes. You need no special knowledge.",
    "consent_data": "We store your answers, and the time that you take for each answer. We store "
    "them under a code. We do not ask for your name, and we do not store your IP address. Your "
    "link may contain an ID. We keep this ID only to pay you, and to recognise you if you return. "
    "We use the answers for research. We may publish them, without anything that identifies you. "
    "Your browser may keep a cookie. It is used only so that you can continue later from the same "
    "page.",
    "consent_choice": "It is your choice to take part or not. You can stop at any time by closing "
    "the page. We then keep the answers that you have already given. To erase your answers, use "
    "the link at the bottom of any later page.",
    "consent_signals": "To check the quality of the answers, the study’s pages also count:",
    "consent_signals_copy": "how often you copy text from a page",
    "consent_signals_paste": "how often you paste into an answer box, and how many characters",
    "consent_signals_tab": "how often you leave this browser tab, and for how long",
    "consent_signals_typing": "how many characters you type in an answer box, and how many you "
    "send",
    "consent_signals_use": "For this, we store only counts and lengths of time. We do not record "
    "which keys you press or what you copy. We do not record what you do outside this page. These "
    "counts do not change your pay.",
    "consent_confirm": "If you continue, you confirm that you are 18 or older and that you agree "
    "to take part.",
    "agree": "I agree to take part",
    "decline": "If you do not want to take part, close this page. Nothing has been stored.",
    # Instructions
    "instructions": "Instructions",
    "simulatability_heading": "Guess what the model decided",
    "simulatability_task": "A computer model has read some texts. It put each text into one of the "
    "categories below. It is not always right.\n\nFor each text, choose the category that you "
    "think the model chose. Do this even if you think that the model is wrong.",
    "simulatability_question": "What did the model decide?",
    "accuracy_heading": "Find the right category",
    "accuracy_task": "Each text in this study belongs to one of the categories below. A computer "
    "model has also read the texts. It is not always right.\n\nFor each text, choose the category "
    "that you think is correct. Your answer can be different from the model's answer.",
    "accuracy_question": "Which is the correct answer?",
    "simulatability_edit_question": "What did the model decide for the changed text?",
    "accuracy_edit_question": "Which is the correct answer for the changed text?",
    "simulatability_options_heading": "Guess what the model answered",
    "simulatability_options_task": "A computer model has answered some multiple-choice questions. "
    "It is not always right.\n\nFor each question, choose the answer that you think the model "
    "chose. Do this even if you think that the model is wrong.",
    "accuracy_options_heading": "Find the right answer",
    "accuracy_options_task": "You will answer some multiple-choice questions. A computer model has "
    "also answered them. It is not always right.\n\nFor each question, choose the answer that you "
    "think is correct. Your answer can be different from the model's answer.",
    "simulatability_related_question": "What did the model decide for the related text?",
    "accuracy_related_question": "Which is the correct answer for the related text?",
    "final_question": "What is your final answer?",
    "ratings_heading": "Give your opinion",
    "ratings_task": "You will read some texts and answer questions about them. We want your own "
    "opinion. There are no right or wrong answers.",
    "preference_heading": "Choose the better explanation",
    "preference_task": "You will read some texts. A computer model has also read them. Each text "
    "has two explanations of what the model did.\n\nChoose the explanation that you think is "
    "better. We want your own opinion. There are no right or wrong answers.",
    "preference_question": "Which explanation is better?",
    "may_abstain": "You can also choose “{label}”.",
    "categories": "Categories",
    "reading": "What you will see",
    "reading_plain": "You will see only the text, with no hints from the model.",
    "reading_words": "Some words are marked to show their effect on the model. You are not told "
    "what it decided.",
    "reading_words_told": "Some words are marked to show their effect on the model.",
    "reading_signs": "A blue word with a solid line pushed the model towards its decision. This is "
    "true for every category. An orange word with a dashed line pushed the model away from its "
    "decision. A thicker line means a stronger effect. A word with no mark had little effect.",
    "reading_importance": "Some words are marked to show how important they were to the model. You "
    "are not told what it decided.",
    "reading_importance_told": "Some words are marked to show how important they were to the "
    "model.",
    "reading_importance_lines": "A thicker line and a darker colour mean that the word was more "
    "important. A word with no mark was less important. The marks do not show which category a "
    "word points to.",
    "reading_classes": "Some words are marked to show which category they point to. Each category "
    "has its own colour and its own kind of line. You can see these under the text. A thicker line "
    "means that the word is more important.",
    "reading_spans": "The model selected the highlighted words as the most important. You are not "
    "told what it decided.",
    "reading_spans_told": "The model selected the highlighted words as the most important.",
    "reading_rest": "The model also read the other words. In some texts, it may have selected no "
    "words.",
    "reading_examples": "The model has learned from examples. It decides by comparing a text with "
    "these examples. Below each text, you will see some of them.",
    "reading_labels": "Each example is shown with its own category.",
    "reading_attention": "In each example, the model paid most attention to the highlighted words. "
    "First read the text. Then look for examples that are similar to it.",
    "reading_cases": "Below each text, you will see some other texts. These examples show how the "
    "model decides. First read the text. Then look for examples that are similar to it.",
    "reading_text": "With each text, you will see a written explanation of the model's decision.",
    "reading_hidden": "If you see […] in an explanation, we have hidden the name of an answer "
    "there.",
    "reading_decision": "You will also see what the model decided for each text.",
    "reading_confidence": "You will see how sure the model was of its decision, from 0% to 100%. "
    "The model can be wrong even when it is sure.",
    "reading_reasons": "You will see reasons for one or more of the possible answers. A wrong "
    "answer can also have a reason.",
    "reading_pairs": "Each page has a pair of texts. Your answer is about both texts together.",
    "reading_edit": "Each page shows a text and what the model decided for it. Below that, you "
    "will see a copy of the text with some words changed. Your answer is about the changed text. "
    "The model's decision for it may be the same or different.",
    "reading_related": "Each page shows a text and what the model decided for it. Below that, you "
    "will see a related text. Your answer is about the related text. The model's decision for it "
    "may be the same or different.",
    "reading_twice": "The study has two parts. You will see the same texts in both parts.",
    "reading_advice": "Each text has two pages. On the first page, you answer without help. On the "
    "second page, you answer again. You can keep your answer or change it. The next instructions "
    "are about the second page.",
    "reading_advice_shown": "Each text has two pages, and you answer on both. The second page may "
    "tell you more about the model's decision. You can keep your answer or change it.",
    "reading_compare": "Each page shows two explanations, called A and B. A is not always the same "
    "kind of explanation, and B is not always the same kind.",
    "reading_pointed": "One word in each text has a box around it. We will ask you about that "
    "word.",
    "reading_mixed": "There are different kinds of page. We describe them below. The question is "
    "always the same.",
    "kind_count": "Kind of page {number} of {count}",
    "kind_of_explanation": "Kind of explanation {number} of {count}",
    "reading_parts": "The study has several parts. In some parts, you study examples with their "
    "answers. In the other parts, you give your own answers.",
    "sample_text": "Heavy [showers] today, with some [sunshine] later.",
    "sample_wet_text": "Steady [rain] all afternoon.",
    "sample_dry_text": "[Clear skies] and warm.",
    "sample_wet": "Wet",
    "sample_dry": "Dry",
    "sample_words": "Here is a simple case that we invented. A model sorts weather reports into "
    "wet and dry. “Showers” pushed the model strongly towards its decision. “Sunshine” pushed it "
    "away. So the model probably decided on wet.",
    "sample_words_shown": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry. “Showers” pushed the model strongly towards its decision. “Sunshine” pushed "
    "it away.",
    "sample_importance": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry. “Showers” was much more important to the model than “sunshine”. So the "
    "model probably decided on wet.",
    "sample_importance_shown": "Here is a simple case that we invented. A model sorts weather "
    "reports into wet and dry. “Showers” was much more important to the model than “sunshine”.",
    "sample_classes": "Here is a simple case that we invented. A model sorts weather reports into "
    "wet and dry. “Showers” points strongly to wet. “Sunshine” points less strongly to dry. So the "
    "model probably decided on wet.",
    "sample_classes_shown": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry. “Showers” points strongly to wet. “Sunshine” points less strongly to dry.",
    "sample_spans_shown": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry. It selected “showers” as the most important word.",
    "sample_examples_shown": "Here is a simple case that we invented. A model sorts weather "
    "reports into wet and dry. The text is more similar to the first example, which is about rain.",
    "sample_reasons_shown": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry. A written explanation gives the reason for its decision.",
    "sample_plain_shown": "Here is a simple case that we invented. A model sorts weather reports "
    "into wet and dry.",
    "sample_edited_text": "Heavy clouds today, with some sunshine later.",
    "sample_edit": "In the changed text, “showers” has become “clouds”. Your answer would be about "
    "the changed text.",
    "sample_accuracy": "The model may be wrong. So you would decide yourself if the report is wet "
    "or dry.",
    "sample_spans": "Here is a simple case that we invented. A model sorts weather reports into "
    "wet and dry. It selected “showers”. So the model probably decided on wet.",
    "sample_examples": "Here is a simple case that we invented. A model sorts weather reports into "
    "wet and dry. The text is more similar to the first example, which is about rain. So the model "
    "probably decided on wet.",
    "sample_reason": "Most of the report is about rain.",
    "sample_reasons": "Here is a simple case that we invented. A model sorts weather reports into "
    "wet and dry. The explanation is about rain. So the model probably decided on wet.",
    "before": "Before you start",
    "before_count": "There are {count} texts, one on each page. If you are not sure, give your "
    "best guess. You cannot change an answer after you send it.",
    "before_count_stages": "There are {count} texts. If you are not sure, give your best guess. "
    "You cannot go back to an earlier page.",
    "before_count_pages": "There are {count} pages to answer. If you are not sure, give your best "
    "guess. You cannot go back to an earlier page.",
    "before_check": "First, we will ask some questions about these instructions. You have {tries} "
    "tries for each question. You can read the instructions again while you answer.",
    "before_practice": "You will practise before the real texts begin.",
    "before_feedback": "After each text, we will tell you if your answer was right.",
    "before_time": "You have {seconds} seconds for each page. When the time ends, you must still "
    "answer. Your answer is then marked as late.",
    "before_bonus": "You earn a bonus of {amount} for each right answer. It is paid after you "
    "finish the study.",
    "before_bonus_final": "Only your final answer to each text counts for the bonus.",
    "before_bonus_late": "If any of your answers to a text is late, you get no bonus for that "
    "text.",
    "before_break": "You can take a break. Keep this page open, or save it as a bookmark. Later, "
    "you can continue from the same place.",
    "start": "Start",
    # Parts
    "part_count": "Part {number} of {count}",
    "part_learn": "First, you will see some examples to learn from. Each shows a text, what the "
    "model decided, and the correct answer. Try to learn when the model is right and when it is "
    "wrong.",
    "part_learn_unlabelled": "First, you will see some examples to learn from. Each shows a text "
    "and what the model decided. Try to learn how the model decides.",
    "part_before": "Now you will answer questions about some new texts. Use what you have learned. "
    "You will not be told whether you are right.",
    "part_unexplained": "First, give an answer for each text. You will not be told whether you are "
    "right.",
    "part_relearn": "Now you will see the same examples as before. Study them again.",
    "part_after": "Now you will answer questions about the same texts as before. You can keep an "
    "earlier answer or change it.",
    "example_count": "Example {number} of {count}",
    "previous_example": "Look at the previous example again",
    "go_on": "Go on from where you were",
    "start_heading": "A few questions first",
    "middle_heading": "You have done half of the study",
    # A text
    "count": "Text {number} of {count}",
    "first_text": "First text",
    "second_text": "Second text",
    "key": "Key",
    "key_for": "[towards] the model’s decision",
    "key_against": "[away from] it",
    "key_mattered": "[important] to the model",
    "key_class_for": "points to [{label}]",
    "key_class_against": "points away from [{label}]",
    "key_chosen": "[selected] by the model",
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
    "time_up": "The time has ended. Please answer now.",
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
    "unanswered": "Choose an answer before you continue",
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
    "mattered_1": "a little important",
    "mattered_2": "important",
    "mattered_3": "very important",
    "chosen": "highlighted",
    "attended": "highlighted",
    "unread": "not read",
    "added": "new",
    "removed": "removed",
    "pointed": "the word in question",
    # Extra questions
    "extra_confidence": "How sure are you of your answer?",
    "extra_helpful": "How helpful was the explanation?",
    "extra_helpful_overall": "Overall, how helpful were the explanations?",
    "extra_strategy": "How did you decide on your answers?",
    "scale_low": "Not at all",
    "scale_high": "Very",
    "disagree": "Strongly disagree",
    "agree_fully": "Strongly agree",
    "rate_each": "Give a rating for every statement.",
    "tick_any": "Choose all that apply.",
    "choose_any": "Choose at least one of these.",
    "tap_words": "Tap or click a word to mark it. Do it again to remove the mark.",
    "drag_words": "You can also drag across words, or use the arrow keys and the space bar.",
    "mark_words": "Mark at least one word.",
    "number": "Write a number, such as 12 or 3.5.",
    "number_low": "The number should be {limit} or more.",
    "number_high": "The number should be {limit} or less.",
    "number_step": "The number should be in steps of {step}.",
    "optional": "This question is optional.",
    "anonymous": "Please do not write anything that identifies you.",
    "write": "Write an answer here.",
    "unfinished": "Check your answers before you continue",
    "closing_heading": "Before you finish",
    # Checks and practice
    "attention": "This page checks that you are reading. Please choose “{label}”.",
    "attention_option": "Option {number}",
    "check_count": "Question {number} of {count}",
    "check_again": "That was not right. Read the instructions below and try again. Tries left: "
    "{tries}.",
    "practice_count": "Practice {number} of {count}",
    "right": "That is right.",
    "wrong": "That is not right.",
    "no_choice": "You did not choose.",
    "yours": "You chose:",
    "truth": "The correct answer is:",
    "edit_decision": "For the changed text, the model chose:",
    "edit_truth": "For the changed text, the correct answer is:",
    "related_decision": "For the related text, the model chose:",
    "related_truth": "For the related text, the correct answer is:",
    "practice_ends": "That was the last practice.",
    "practice_over": "That was the last practice. After this page, you will not be told whether "
    "you are right.",
    # The end
    "comment_heading": "Any comments?",
    "comment": "Your answers are stored. Was anything unclear? Did you have any problems? You can "
    "leave this box empty. Please do not write anything that identifies you.",
    "comment_long": "Your comment has more than {count} characters. Please make it shorter.",
    "debrief_heading": "About this study",
    "contact": "Contact",
    "thanks": "Thank you",
    "finished": "You have finished, and all your answers are stored.",
    "bonus_later": "If you earned a bonus, it will be paid separately.",
    "code": "Your completion code",
    "code_use": "If you were asked for a code, copy this one. Then you can close the page.",
    "go_back": "Go back and record that you finished",
    "withdraw": "Withdraw and erase my answers",
    "withdraw_heading": "Withdraw from this study?",
    "withdraw_body": "If you withdraw, you leave the study. We will erase all your answers and any "
    "comment. You cannot undo this, and you cannot take part again. We keep only a record of your "
    "visit, so that we can pay any money that we owe you.",
    "stay": "No, take me back",
    # Pages with no way on
    "withdrawn_heading": "You have withdrawn",
    "withdrawn": "Your answers have been erased.",
    "screened_heading": "The study ends here for you",
    "screened": "Thank you for trying. Your answers about the instructions were not correct, so "
    "you cannot continue. You do not need to answer any more questions.",
    "screened_pay": "There is no completion code. If you were offered pay, ask the researcher "
    "about pay for your time.",
    "no_contact": "You can contact the researcher through the place where you found this study.",
    "returning_heading": "You have been here before",
    "returning": "This browser has already been used for this study.",
    "someone_else": "That was someone else. Start as a new participant.",
    "full_heading": "This study is full",
    "full": "Thank you for your interest. This study has enough people, so you cannot join it.",
    "unopened_heading": "This study is not open yet",
    "unopened": "Your link is correct. Please try it again later.",
    "paused_heading": "This study is paused",
    "paused": "New people cannot join at the moment. Please try your link again later.",
    "closed_heading": "This study has closed",
    "closed": "Thank you for your interest. New people cannot join this study.",
    "exclusive_heading": "You cannot take part in this study",
    "exclusive": "You have already taken part in a related study, so you cannot join this one.",
    "unknown_heading": "Your link is incomplete",
    "unknown": "Your link should contain your own ID, but the ID is missing. Open the study again "
    "from the place where you found it, or tell the researcher. Nothing has been stored.",
    "resume": "Did you already start this study? Then go back to your last page. You can find it "
    "in your bookmarks or in your browser’s history.",
    "give_back": "If you will not finish the study, please return your submission on Prolific. "
    "There is no penalty for this.",
    "give_back_link": "Return to Prolific",
}

NO_MODEL_PHRASES = {
    "accuracy_task": "Each text in this study belongs to one of the categories below.\n\nFor each "
    "text, choose the category that you think is correct.",
    "accuracy_options_task": "You will answer some multiple-choice questions. For each question, "
    "choose the answer that you think is correct.",
    "preference_task": "You will read some texts. Each text has two explanations.\n\nChoose the "
    "explanation that you think is better. We want your own opinion. There are no right or wrong "
    "answers.",
    "reading_plain": "You will see only the text.",
    "reading_text": "With each text, you will see a written explanation.",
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
