"""Turning a rendered page into a fragment that can be printed beside others and does nothing."""

import re
from collections.abc import Iterable
from html import escape
from html.parser import HTMLParser

from django.utils.safestring import SafeString

REDACTED = "[withheld]"

_AS_DIV = {"form", "main", "header", "footer"}
_CONTROLS = {"input", "textarea", "select", "button"}
_ID_REFERENCES = {"id", "for", "name", "aria-describedby", "aria-labelledby", "data-slides"}
_DROPPED_ATTRIBUTES = {"action", "method", "autocomplete", "required"}

_Attributes = dict[str, str | None]


def redacted(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret wherever it stands as a whole word, the longest first."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", REDACTED, text)
    return text


def inert_body(page: str, *, id_prefix: str, secrets: Iterable[str]) -> SafeString:
    """Return the body of one of our own pages, with no script, form, internal link or secret.

    Its ids and input names begin with `id_prefix`, so that many pages can share one document.
    """
    rewriter = _InertRewriter(id_prefix, list(secrets))
    rewriter.feed(page[page.index("<body>") + len("<body>") : page.rindex("</body>")])
    rewriter.close()
    return SafeString("".join(rewriter.parts))


class _InertRewriter(HTMLParser):
    def __init__(self, id_prefix: str, secrets: list[str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._id_prefix, self._secrets = id_prefix, secrets
        self._is_in_script = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self._is_in_script = tag == "script"
        if self._is_in_script or given.get("type") == "hidden":
            return
        written = (
            f" {name}" if value is None else f' {name}="{escape(value)}"'
            for name, value in self._inert_attributes(tag, given).items()
        )
        self.parts.append(f"<{'div' if tag in _AS_DIV else tag}{''.join(written)}>")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag != "script":
            self.parts.append(f"</{'div' if tag in _AS_DIV else tag}>")
        self._is_in_script = False

    def handle_data(self, data: str) -> None:
        if not self._is_in_script:
            self.parts.append(escape(redacted(data, self._secrets), quote=False))

    def _inert_attributes(self, tag: str, given: _Attributes) -> _Attributes:
        kept = {name: value for name, value in given.items() if name not in _DROPPED_ATTRIBUTES}
        for name in kept.keys() & _ID_REFERENCES:
            kept[name] = " ".join(self._id_prefix + each for each in (kept[name] or "").split())
        if tag in _AS_DIV:
            kept["data-element"] = tag
        if tag in _CONTROLS:
            kept["disabled"] = None
        if tag == "details" and kept.get("class") != "reminder":
            # Closed text is not printed. A reminder only repeats the instructions.
            kept["open"] = None
        if "data-slides" in kept or "data-needs-script" in kept:
            # Most people have JavaScript, which reveals these.
            kept.pop("hidden", None)
        if tag == "a" and not self._is_researchers_link(kept):
            kept.pop("href", None)
            kept.pop("title", None)
        return kept

    def _is_researchers_link(self, attributes: _Attributes) -> bool:
        """Return whether a link comes from the researcher's own text, and holds no secret."""
        address = attributes.get("href") or ""
        written = f"{address} {attributes.get('title') or ''}"
        return (
            address.lower().startswith(("https://", "http://", "mailto:"))
            and "class" not in attributes
            and redacted(written, self._secrets) == written
        )
