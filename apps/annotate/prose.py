"""Researchers' Markdown, as HTML that is safe to show."""

from functools import lru_cache

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


# An image would tell another server who is reading.
_MARKDOWN = _Markdown("commonmark", {"html": False}).disable("image")


@lru_cache(maxsize=256)
def markdown(text: str) -> SafeString:
    tokens = _MARKDOWN.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        # The page has its own h1.
        token.tag = f"h{min(6, int(token.tag[1]) - top + 2)}"
    for token in tokens:
        if token.nesting == 1 and token.level == 0:
            token.attrSet("dir", "auto")
    return SafeString(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def markdown_line(text: str) -> SafeString:
    return SafeString(_MARKDOWN.renderInline(text))
