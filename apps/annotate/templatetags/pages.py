"""The tags and filters for templates that show blocks, questions and signals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import template
from django.utils.safestring import SafeString

from ml.pages.blocks.base import Block
from ml.pages.blocks.marked import MarkedText, unmarked
from ml.pages.questions.base import Question

from ..direction import text_direction
from ..markdown import explanation_markdown, markdown, markdown_line
from ..rendering import blank_submission, marked_text
from ..signal_counts import annotator_signals

register = template.Library()
register.filter("direction", text_direction)
register.filter("markdown", markdown)
register.filter(explanation_markdown)
register.filter(markdown_line)
register.filter(unmarked)
register.filter("signal_totals", annotator_signals)


@register.simple_tag(takes_context=True)
def blocks(
    context: template.Context,
    shown: Sequence[Block],
    *,
    inset: bool = False,
    ours: bool = False,
    titled: bool = False,
) -> SafeString:
    """Render blocks in the context's `wording`. With `ours`, items are in the pages' language."""
    wording = context["wording"]
    wording = replace(wording, text_language=wording.language) if ours else wording
    return wording.blocks(shown, is_inset=inset, is_titled=titled)


@register.simple_tag(takes_context=True)
def question(context: template.Context, asked: Question, texts: Sequence[str] = ()) -> SafeString:
    return context["wording"].questions([asked], blank_submission(texts))


@register.simple_tag(takes_context=True)
def marked(
    context: template.Context, pieces: MarkedText, classes: Sequence[str] = ()
) -> SafeString:
    return marked_text(pieces, context["say"], classes)


@register.simple_tag(takes_context=True)
def worded(context: template.Context, block: Block, method: str) -> Any:
    """Call one of a block's methods that takes the study's phrases."""
    return getattr(block, method)(context["say"])
