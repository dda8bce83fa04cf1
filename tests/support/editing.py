"""Using a draft's editing pages as their script does, without a browser."""

from html.parser import HTMLParser


class _Inputs(HTMLParser):
    """Collects what a browser would send of a page's inputs."""

    def __init__(self, html):
        super().__init__()
        self.sent, self._select, self._textarea = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and (given["type"] in ("text", "hidden") or "checked" in given):
            self.sent.setdefault(given["name"], []).append(given.get("value", "on"))
        elif tag == "select":
            self._select = given.get("name")
        elif tag == "option" and self._select:
            if "selected" in given or self._select not in self.sent:
                self.sent[self._select] = [given["value"]]
        elif tag == "textarea":
            self._textarea = given["name"]

    def handle_data(self, data):
        if self._textarea:
            self.sent[self._textarea] = [data.removeprefix("\n").replace("\n", "\r\n")]
            self._textarea = None


def inputs_of(html):
    return _Inputs(html).sent


class OpenPage:
    def __init__(self, client, address):
        self.client, self.address = client, address
        self.response = client.get(address)
        self.inputs = inputs_of(self.response.text)

    def __getitem__(self, name):
        return self.inputs[name][-1].replace("\r\n", "\n")

    def send(self, typed=None, action="autosave", **button):
        typed = typed or {}
        assert typed.keys() <= self.inputs.keys()
        self.inputs |= {k: v if isinstance(v, list) else [str(v)] for k, v in typed.items()}
        self.response = self.client.post(self.address, self.inputs | {"action": action} | button)
        answer = inputs_of(self.response.text)
        self.inputs = answer if "drawn" in answer else self.inputs | answer
        return self.response

    def change(self, change, typed=None):
        return self.send(typed, change=change)

    @property
    def errors(self):
        return self.response.context["form"].errors
