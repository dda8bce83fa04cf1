"""Scripted annotators, who know only what the pages show. For throwaway databases alone."""

import csv
import html
import random
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import fmean
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener

CODE = r'id="completion-code"[^>]*>(.*?)<'
_LOOKS = {"ne": "plain", "random": "examples", "pe": "examples", "pe_output": "decision"}


def _plain(source):
    return html.unescape(re.sub(r"<.*?>", "", source))


class Page:
    """A page fetched with no cookies and no JavaScript."""

    def __init__(self, url, data=None):
        body = None if data is None else urlencode(data).encode()
        with build_opener(ProxyHandler({})).open(url, body, timeout=60) as response:
            self.url, self.source = response.url, response.read().decode()

    def submit(self, **values):
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', self.source))
        return type(self)(
            urljoin(self.url, self.find(r'<form[^>]* action="(.*?)"')), hidden | values
        )

    @property
    def heading(self):
        return self.find(r"<h1.*?>(.*?)</h1>")

    def finish(self, answer=0):
        """Go on to the page that has no form."""
        page = self
        while "<form" in page.source:
            page = page.submit(answer=answer)
        return page

    def find(self, pattern):
        found = re.search(pattern, self.source, re.DOTALL)
        return found and _plain(found[1])

    @property
    def texts(self):
        item = re.search(r'<div class="panel item".*?>(.*?)</div>', self.source, re.DOTALL)[1]
        return tuple(map(_plain, re.findall(r'<p class="text".*?>(.*?)</p>', item, re.DOTALL)))

    @property
    def look(self):
        marks = {"decision": 'class="decision"', "examples": "panel examples", "shaded": '"key"'}
        return next((look for look, mark in marks.items() if mark in self.source), "plain")


class ClientPage(Page):
    """The same, from Django's test client, so that no server is needed."""

    def __init__(self, url, data=None):
        from django.test import Client

        send = Client().get if data is None else Client().post
        response = send(url, data, follow=True)
        assert response.status_code == 200, url
        self.url, self.source = response.request["PATH_INFO"], response.text


@dataclass
class Sitting:
    """What one scripted annotator saw and did."""

    pseudonym: str
    question: str
    look: str = ""
    answers: list = field(default_factory=list)
    decisions: dict = field(default_factory=dict)
    code: str = ""


def sit(join_url, number, gold, names):
    """Answer a whole questionnaire: the gold label, but another at this annotator's own rate."""
    rng = random.Random(number)
    mistakes = rng.uniform(0, 0.5)
    page = Page(join_url).submit()
    question = "simulatability" if "Guess what the model" in page.source else "accuracy"
    sitting = Sitting(re.search(r"/take/(\w+)-", page.url)[1], question)
    page = page.submit()
    for _ in range(len(gold)):
        text = page.texts
        choice = (names.index(gold[text]) + (rng.random() < mistakes)) % len(names)
        sitting.look = page.look
        sitting.answers.append((text, names[choice]))
        if decision := page.find(r"The model decided: (.*?)</p>"):
            sitting.decisions[text] = decision
        if "<form" not in (page := page.submit(answer=choice)).source:
            break
    sitting.code = page.find(CODE)
    return sitting


def fill(join_url, seats, gold, names):
    """`gold` maps each item's texts to its label's name."""
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(lambda number: sit(join_url, number, gold, names), range(seats)))


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def check_exports(folder, sittings, gold):
    """Assert that both files say what the scripts did. The study needs a PE+Output condition,
    since its pages are the scripts' only source for the model's outputs."""
    outputs = {text: name for sitting in sittings for text, name in sitting.decisions.items()}
    stored = defaultdict(list)
    for row in read_csv(folder / "responses.csv"):
        stored[row["annotator"]].append(row)
    assert len(stored) == len(sittings)

    cells = defaultdict(list)
    for sitting in sittings:
        rows = stored[sitting.pseudonym]
        assert sitting.code
        assert [(r["position"], r["answer"], r["model_output"], r["gold"]) for r in rows] == [
            (str(position), answer, outputs[text], gold[text])
            for position, (text, answer) in enumerate(sitting.answers, 1)
        ]
        ((question, condition),) = {(row["question"], row["condition"]) for row in rows}
        assert (question, _LOOKS.get(condition, "shaded")) == (sitting.question, sitting.look)
        cells[question, condition].append(sitting.answers)

    scores = read_csv(folder / "scores.csv")
    assert {(score["question"], score["condition"]) for score in scores} == set(cells)
    for score in scores:
        people = cells[score["question"], score["condition"]]
        assert int(score["annotators"]) == len(people) == len(sittings) / len(cells)
        assert int(score["answers"]) == sum(map(len, people))
        for metric, truth in [("replication", outputs), ("accuracy", gold)]:
            implied = fmean(fmean(answer == truth[text] for text, answer in p) for p in people)
            assert abs(float(score[metric]) - implied) < 1e-12
    return scores
