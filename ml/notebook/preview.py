"""Annotators' pages, shown inside a notebook."""

from dataclasses import dataclass
from html import escape

from .commands import run_on_study
from .memory import StudyFiles

_TITLES = {"ne": "No explanation (NE)"}


@dataclass(frozen=True, repr=False)
class InlinePreview:
    """One page of a study in each condition. A notebook shows it as the value of a cell."""

    html: dict[str, str]
    """The page as a whole HTML document, by condition."""
    titles: dict[str, str]
    """Each condition's title."""
    pages: dict[str, str]
    """The title of each page that can be previewed, by its key."""

    def __repr__(self) -> str:
        return f"<InlinePreview of {', '.join(self.html)}; pages: {', '.join(self.pages)}>"

    def _repr_html_(self) -> str:
        # A sandboxed frame keeps the page's styles and script apart from the notebook's.
        figures = "".join(
            '<figure style="flex: 1 1 20rem; max-width: 48rem; margin: 0">'
            f"<figcaption><strong>{(title := escape(self.titles[condition]))}</strong></figcaption>"
            f'<iframe title="Preview of the condition {title}" sandbox="allow-scripts" '
            'style="width: 100%; height: 34rem; border: 1px solid #888; box-sizing: border-box" '
            f'srcdoc="{escape(page)}"></iframe></figure>'
            for condition, page in self.html.items()
        )
        return f'<div style="display: flex; flex-wrap: wrap; gap: 1rem">{figures}</div>'


def preview_of(files: StudyFiles, **options: str | None) -> InlinePreview:
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    previews = run_on_study(None, "preview", files, *given, quiet=True)["previews"]
    return InlinePreview(
        html={each["condition"]: each["html"] for each in previews},
        titles={
            each["condition"]: _TITLES.get(each["condition"], each["title"]) for each in previews
        },
        pages={key: title for each in previews for key, title in each["pages"].items()},
    )
