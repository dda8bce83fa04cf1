"""Rewriting errors about a study file in the words of the form."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from ml.explain.registry import built_in_methods
from ml.models.registry import KINDS
from ml.pages.questions import QUESTION_KINDS
from ml.settings import Settings
from ml.study.analysis_settings import AnalysisSettings
from ml.study.conditions import ConditionSettings, ShowEntry
from ml.study.design import Design
from ml.study.edit_settings import EditSettings
from ml.study.fieldwork import Checks, PageSettings, Practice, Recruiting
from ml.study.protocols import PROTOCOLS
from ml.study.schema import ItemSource, StudyFile, TrainSource

from .controls import KeyPath

_SCHEMAS: dict[str, list[type[Settings]]] = {
    "design": [Design, *QUESTION_KINDS.values()],
    "items": [ItemSource],
    "train": [TrainSource],
    "model": list(KINDS.values()),
    "explain": list(built_in_methods().values()),
    "conditions": [ConditionSettings, ShowEntry],
    "edits": [EditSettings],
    "pages": [PageSettings],
    "practice": [Practice],
    "checks": [Checks],
    "recruiting": [Recruiting],
    "analysis": [AnalysisSettings],
}
_JOINED_TITLES = {
    "edits": {"pair": "The edits are"},
    "model": {"kind": "Kind of model"},
    "train": {"file": "File of training examples"},
}
_FILE = "study.toml: "
_DOTTED = rf"(?:{'|'.join(_SCHEMAS)})(?:\.[\w-]+)+"
_KEY = re.compile(rf"(?:the key )?(?<![\w/.“-])('?)({_DOTTED})\1")
_FILE_NAME = r"\S+\.(?i:csv|tsv|txt|jsonl?|ndjson|xlsx|xlsm|parquet|gz): "
"""A file such as items.csv or train.tsv has a name that looks like a key."""
_PREFIX = re.compile(rf"(?!{_FILE_NAME})({_DOTTED}|{'|'.join(StudyFile.model_fields)}): ")
_REWRITES = {
    r"give either text or fields.*": "choose either text columns or fields with headings.",
    r"give role or learning_file": "choose a column of roles or a file of items to learn from",
    r"needs label,": "needs items.label,",
    r"^rows draws": "items.rows draws",
    r"questions is empty": "no main question is ticked",
    r"Add a question to extras": "Tick one, or add an extra question",
    r"^abstain is": "design.abstain is",
    r"^(choices|feedback) needs": r"design.\1 needs",
    r"Leave (choices|feedback) out": "Leave it out",
    r"^exclude has 'attention'.*": "checks.exclude: there are no attention checks to fail. Add "
    "some, or untick that rule.",
    r"feedback is for row (.*), which items does not list": r"row \1 has a remark, but is "
    "not among the rows to practise on",
    r"give a block, a method, a file or a column": "choose the file",
    r"the block '\w+' takes one column.*": "choose the column to show.",
    r"the block '\w+' takes a list of columns": "add the columns",
    r"^show lists": "the condition has",
    r"^output names": "the condition has a column of",
    r"every condition's show": "every condition's blocks",
    r"give backbone or endpoint = true": "name a model or use the endpoint",
    r"(?:a|an) \[train\] table(?: with their file, text and label)?": "train.file",
    r"its `when` cannot be '\w+'": "it must be asked with an item",
    r'[Gg]ive it when = "item"': "Ask it with each item",
    r'Use "helpful_overall", or give it when = .*': "Ask it while learning or at the end.",
    r"add skip_labels = \[(.*?)\] to \[(\w+)\]": r"add \1 to \2.skip_labels",
    r"set edits.endpoint = true": "tick edits.endpoint",
    r"^only_output": "“Show only what supports the model output”",
    r"ask only 'simulatability' in": "ask only what the model decided, under",
    r"Leave the key out": "Leave the field empty",
    r"Remove the key": "Empty that field",
    r"model\.kind to 'external'": "model.kind to “Outputs made elsewhere”",
    r"model\.kind is 'none'\. Change that key, or": "the study has no model. Choose another, or",
    r"an 'external' model needs": "outputs made elsewhere need",
    r"an 'external' model cannot": "a model whose outputs were made elsewhere cannot",
    r", or to 'llm'": ", or to “A prompted language model”",
    r"[Aa]sk only 'simulatability'": "Ask only what the model decided",
    r'has no "output" or "target"': "has no model outputs",
    r"(?<=: )compare needs": "a pairwise comparison needs",
    r"asks only for (preference|ratings)": r"asks for no label, only for \1",
    r"^extras: ": "design.extras: ",
    r"(conditions\.[\w-]+\.show: )only_output": r"\1“Show only what supports the model output”",
    r"the list is empty": "choose at least one",
    r"(?<!to )\[items\]": "the items' file",
}
_PYDANTIC_MESSAGES = {
    "missing": "Fill this in.",
    "int_type": "Enter a whole number.",
    "float_type": "Enter a number, such as 2 or 0.5.",
    "greater_than_equal": "Enter {ge:,.10g} or more.",
    "greater_than": "Enter more than {gt:,.10g}.",
    "less_than_equal": "Enter {le:,.10g} or less.",
    "less_than": "Enter less than {lt:,.10g}.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give at most {max_length}.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "value_error": "{error}",
}


def pydantic_message(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return f"the study file has the unknown key {problem['loc'][-1]!r}. Remove it there."
    if template := _PYDANTIC_MESSAGES.get(problem["type"]):
        return template.format_map(problem.get("ctx", {}))
    return f"{problem['msg']}."


def located(message: str, path: KeyPath = ()) -> tuple[KeyPath, str]:
    """Return the key that a message is about, and the message in the form's words.

    `path` is the table or key whose check gave the message, if that is known.
    """
    message = message.removeprefix(_FILE)
    for pattern, replacement in _REWRITES.items():
        message = re.sub(pattern, replacement, message)
    titles = _titles(str(path[0])) if path else {}
    bare = [key for key in re.findall(r"(?<![\w.'])[a-z]+_[a-z_]+\b", message) if key in titles]
    keys = [found[2] for found in _KEY.finditer(message) if _title(found[2])]
    if prefix := _key_prefix(message):
        path, message = tuple(prefix[1].split(".")), message[prefix.end() :]
    elif keys and len(path) < 2:
        path = tuple(keys[0].split("."))
    elif bare and len(path) == 1:
        path = (*path, bare[0])
    for key in bare:
        message = re.sub(rf"(?<![\w.']){key}\b", f"“{titles[key]}”", message)
    return path, _with_titles(message)


def in_form_words(message: str) -> str:
    """Return an error about a study file as a sentence that names the form's fields."""
    path, text = located(message)
    return f"{key_title(path)}: {text}" if _key_prefix(message.removeprefix(_FILE)) else text


def key_title(path: KeyPath) -> str:
    """Return the title of a study file's key, or the key itself if the form does not have it."""
    key = ".".join(map(str, path))
    if len(path) > 1 and path[0] in ("conditions", "explain", "phrases"):
        return ", ".join(filter(None, [_title(str(path[0])), str(path[1]), _title(key)]))
    return _title(key) or key


def _key_prefix(message: str) -> re.Match[str] | None:
    """Match the key at the start of a message. A file's name, such as items.csv, is no key."""
    prefix = _PREFIX.match(message)
    is_key = prefix and (_title(prefix[1]) or prefix[1].startswith("conditions."))
    return prefix if is_key else None


def _with_titles(message: str) -> str:
    for name, protocol in PROTOCOLS.items():
        spelt = rf"""(?:^|(?<=protocol )(to )?)['"]{name}['"]"""
        spelt += rf"|'?{name}'?" if "_" in name else ""
        message = re.sub(spelt, rf"\1“{protocol.title}”", message)
    message = _KEY.sub(lambda key: f"“{t}”" if (t := _title(key[2])) else key[0], message)
    message = re.sub(r"\[(\w+)\]", lambda k: f"“{t}”" if (t := _title(k[1])) else k[0], message)
    # A message may start with a file's name, whose case is kept.
    return message if re.match(r"\S+\.\w", message) else message[:1].upper() + message[1:]


def _title(key: str) -> str | None:
    table, *rest = key.split(".")
    if not rest:
        return info.title if (info := StudyFile.model_fields.get(table)) else None
    return _titles(table).get(rest[-1])


@cache
def _titles(table: str) -> dict[str, str]:
    schemas = reversed(_SCHEMAS.get(table, []))
    titles = {
        k: info.title for each in schemas for k, info in each.model_fields.items() if info.title
    }
    return titles | _JOINED_TITLES.get(table, {})
