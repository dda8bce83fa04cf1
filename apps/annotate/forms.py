from collections.abc import Sequence
from typing import Any

from django import forms


class ConsentForm(forms.Form):
    ticket = forms.RegexField(r"\A[0-9a-f]{32}\Z")


class AnswerForm(forms.Form):
    def __init__(self, data: Any, *, labels: Sequence[str]) -> None:
        super().__init__(data)
        self.fields["answer"] = forms.TypedChoiceField(choices=list(enumerate(labels)), coerce=int)
