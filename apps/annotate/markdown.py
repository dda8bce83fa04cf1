"""Markdown as HTML that is safe to show: it runs nothing, and loads nothing."""

from functools import lru_cache
from string import punctuation

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from .direction import text_direction


class _SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


# An image would tell another server who is reading.
_FOR_RESEARCHERS = _SafeMarkdown("commonmark", {"html": False}).disable("image")
# No one has vetted a link that a model wrote, so it stays text.
_FOR_EXPLANATIONS = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(
    ["image", "link", "autolink", "reference"]
)


@lru_cache(maxsize=256)
def markdown(text: str, language: str = "en") -> SafeString:
    """Render a researcher's own text."""
    tokens = _FOR_RESEARCHERS.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        # The page has its own h1.
        token.tag = f"h{min(6, int(token.tag[1]) - top + 2)}"
    return _rendered(_FOR_RESEARCHERS, tokens, text, language)


def explanation_markdown(text: str, language: str = "en") -> SafeString:
    """Render an explanation. Its headings become bold paragraphs, to keep the page's outline."""
    tokens = _FOR_EXPLANATIONS.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = "p"
        if token.type == "heading_open":
            token.attrSet("class", "subhead")
    return _rendered(_FOR_EXPLANATIONS, tokens, text, language)


def markdown_line(text: str) -> SafeString:
    return SafeString(_FOR_RESEARCHERS.renderInline(text))


def literal_markdown(text: str) -> str:
    """Return Markdown that renders as exactly this text."""
    return "".join(f"\\{each}" if each in punctuation else each for each in text)


def _rendered(parser: MarkdownIt, tokens: list[Token], text: str, language: str) -> SafeString:
    lines = text.splitlines()
    for token in tokens:
        if token.nesting == 1 and token.level == 0 and token.map:
            token.attrSet("dir", text_direction(" ".join(lines[slice(*token.map)]), language))
    return SafeString(parser.renderer.render(tokens, parser.options, {}))
