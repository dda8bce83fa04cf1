"""What a page says, apart from its layout, so that two releases' pages can be compared."""

import re
from html.parser import HTMLParser

_MARK = re.compile(r"(for|against)-\d|chosen|attended|unread|added|removed")
_INLINE = {"span", "strong", "em", "a", "bdi", "code"}


class _Transcriber(HTMLParser):
    def __init__(self):
        super().__init__()
        self.parts, self._closers, self.fields = [], [], {}

    def handle_starttag(self, tag, attrs):
        values = dict(attrs)
        if tag == "span":
            is_marked = _MARK.fullmatch(values.get("class") or "")
            self._closers.append(f"|{values['class']}|{values['data-said']}]" if is_marked else "")
            self.parts.append("[" if is_marked else "")
        elif tag in ("input", "textarea") and "name" in values and values.get("type") != "hidden":
            self.fields.setdefault(values["name"], []).append(values.get("value"))
            self.parts.append(f" <{values['name'].removeprefix('extra-')}={values.get('value')}> ")
        elif tag not in _INLINE:
            self.parts.append(" ")

    def handle_endtag(self, tag):
        self.parts.append(self._closers.pop() if tag == "span" else "" if tag in _INLINE else " ")

    def handle_data(self, data):
        self.parts.append(data)


def _read(source):
    (transcriber := _Transcriber()).feed(source[source.index("<main") : source.index("</main>")])
    return transcriber


def transcript(source):
    """The words of a page, with each marked word's mark and each input's name and value."""
    text = " ".join("".join(_read(source).parts).split())
    return re.sub(r"(Your completion code) \w+", r"\1", text)


def answers_for(source, number):
    """Values for every input of a page, which depend only on `number`."""
    if "Whose" in source and 'name="answer"' in source:
        return {"answer": 1}
    return {
        name: "By a script" if values == [None] else values[number % len(values)]
        for name, values in _read(source).fields.items()
    }
