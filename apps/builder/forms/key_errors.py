"""Showing an error about a study file's keys in the words of the form that wrote them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django import forms

from ml.errors import InputError
from ml.study.templates import STUDY_FILE


def in_form_words(message: str, labels: Mapping[str, str]) -> tuple[str | None, str]:
    """Return the first of these keys that a message names, and the message with their labels."""
    message = message.replace(f"{STUDY_FILE}: ", "")
    keys = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./'-])({keys})(?![\w'-]|\.\w)")
    first = pattern.search(message)
    reworded = pattern.sub(lambda key: f"“{labels[key[0]].removesuffix(' (optional)')}”", message)
    return first[0] if first else None, reworded


@contextmanager
def errors_beside_fields(
    form: forms.Form, fields: Mapping[str, str], phrases: Mapping[str, str] | None = None
) -> Iterator[None]:
    """Catch an InputError in the block, and show it beside the field that it is about.

    `fields` gives the field that writes each key. For messages that name no key, `phrases` gives
    the field by words in the message.
    """
    try:
        yield
    except InputError as error:
        known = {key: name for key, name in fields.items() if name in form.fields}
        labels = {key: str(form[name].label) for key, name in known.items()}
        key, message = in_form_words(str(error), labels)
        named = (name for words, name in (phrases or {}).items() if words in message)
        field = known[key] if key else next((name for name in named if name in form.fields), None)
        form.add_error(field, message)
