"""Make the gallery's picture of each study template, in static/gallery.

    python -m tests.gallery

Each picture is a real page from the template's preview, cut down to what is particular to it.
"""

import io
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import django
from PIL import Image

from tests.support.browsing import connected
from tests.support.servers import chromium_server

WIDTH, HEIGHT = 800, 600
_NARROWEST, _WIDEST = 500, 1000
"""The range of page widths to try. The narrowest at which the page fits has the largest letters."""
_STYLE = """
.masthead, .preview, .reminder, .keys, .back, button, kbd { display: none !important; }
main { max-width: none !important; padding: .9rem 1.1rem .3rem !important; }
form, form > :nth-last-child(2) { margin-bottom: .5rem; }
fieldset, .extra { margin-top: .6rem; }
.panel { margin-bottom: .8rem; padding: .8rem 1rem; }
.choices:not(.stacked), .sides { grid-template-columns: none; grid-auto-flow: column; grid-auto-columns: 1fr; }
.choices.stacked { grid-template-columns: 1fr 1fr; }
.choice { min-height: 2.5rem; padding-block: .3rem; }
[data-pinned] { position: static !important; box-shadow: none !important; }
"""  # noqa: E501


class Scene(NamedTuple):
    condition: str | None = None
    """By default, the template's last condition."""
    page: str | None = None
    hidden: str = ""
    """A CSS selector of the parts to leave out."""
    chosen: str = ""
    """A CSS selector of the inputs to tick."""
    filled: tuple[str, ...] = ()
    """Invented texts for the placeholders, in order, where a model would have to run."""


_REASON = "The review finds the film empty, so it is negative."
SCENES = {
    "annotation": Scene(chosen=".markable label:is(:nth-child(3), :nth-child(5)) input"),
    "assistance": Scene("OutputAndHighlights"),
    "counterfactual": Scene("Weights", hidden=".extra, .key"),
    "factorial": Scene(page="middle", hidden="div.extra, .statement ~ .statement"),
    "language-model": Scene("ReasonsOnly", filled=("It is […], because it urges you to see it.",)),
    "learn-then-test": Scene("Weights", hidden=".extra"),
    "llm-follow-ups": Scene(filled=(_REASON, "Negative", "Lovely to look at, but hollow.")),
    "multiple-choice": Scene(hidden=".progress, .confidence, .decision"),
    "proto-lm": Scene(
        "pe",
        hidden=".examples > li:nth-child(n+3)",
        filled=(
            'A <span class="attended">weak</span> story, badly told.',
            'The cast looks <span class="attended">bored</span> throughout.',
        ),
    ),
    "timed-advice": Scene(hidden=".extra, .key, .first-answer"),
    "trust": Scene(hidden=".progress, .first-answer, .extra"),
}


def picture(page, html, scene):
    head, body = html.split("<main>")
    for text in scene.filled:
        body = re.sub(r"\[[^][]+\]", text.replace("[", "&#91;"), body, count=1)
    page.set_content(f"{head}<main>{body}")
    page.add_style_tag(content=f"{_STYLE} {scene.hidden or 'none'} {{ display: none !important; }}")
    page.eval_on_selector_all(scene.chosen or "none", "all => all.map(each => each.checked = true)")
    for width in range(_NARROWEST, _WIDEST + 1, 20):
        page.set_viewport_size({"width": width, "height": width * HEIGHT // WIDTH})
        if page.evaluate("document.body.scrollHeight <= innerHeight"):
            break
    shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    resized = shot.resize((WIDTH, HEIGHT), Image.Resampling.BOX)
    return resized.quantize(48, Image.Quantize.MAXCOVERAGE, kmeans=1)


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from django.conf import settings

    from apps.builder.preview import StudyPreview
    from ml.study.templates import STUDY_FILE, list_templates

    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        chromium_server(Path(profile)) as chromium,
        connected(chromium.url) as browser,
    ):
        page = browser.new_page(device_scale_factor=2)
        for template in list_templates():
            scene = SCENES.get(template.name, Scene())
            preview = StudyPreview.of_file(template.folder / STUDY_FILE)
            questionnaire = preview.questionnaire(scene.condition or list(preview.conditions)[-1])
            html = questionnaire.html(scene.page, standalone=True)
            path = settings.ROOT / "static" / "gallery" / f"{template.name}.png"
            picture(page, html, scene).save(path, optimize=True)
            print(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
