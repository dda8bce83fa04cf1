"""The filter that words the failure of a model's job as the model form does."""

from django import template

from ..forms.model import failure_in_form_words

register = template.Library()
register.filter(failure_in_form_words)
