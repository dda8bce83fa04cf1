from collections.abc import Iterable
from typing import Any

from django import template

from ml.conditions import abbreviations_spelt_out, condition_full_title, condition_title
from ml.pages.questions.base import MOMENT_PHRASES
from ml.results.series import Series
from ml.results.values import ResultTable, Value, rate

register = template.Library()
register.filter(condition_title)
register.filter(condition_full_title)


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}%"


@register.filter
def moment_phrase(moment: str) -> str:
    return MOMENT_PHRASES[moment]


@register.filter
def flag_title(name: str) -> str:
    return "inattentive" if name == "attention" else name.replace("_", " ")


@register.inclusion_tag("results/_condition_key.html")
def condition_key(conditions: Iterable[str]) -> dict[str, str]:
    """Render a line that spells out the abbreviations in these conditions' titles."""
    return {"key": abbreviations_spelt_out(conditions)}


@register.inclusion_tag("results/_table.html")
def result_table(table: ResultTable, slug: str = "") -> dict[str, Any]:
    """Render a result table.

    `slug` is the study whose annotators the first column links to, if it names any.
    """

    def aligned(cells: Any) -> list[tuple[Value | str, str]]:
        return list(zip(cells, table.align, strict=True))

    rows = list(map(aligned, table.rows))
    return {"table": table, "header": aligned(table.header), "rows": rows, "slug": slug}


@register.inclusion_tag("results/_figure.html")
def score_figure(series: Series, conditions: Iterable[str]) -> dict[str, Any]:
    """Render the bar chart of scores, with a caption that spells out the conditions' titles."""
    titles = dict.fromkeys(name for estimates in series.values() for name in estimates)
    groups = [
        (name, [(title, of[name], rate(of[name])) for title, of in series.items()])
        for name in titles
    ]
    return {"titles": list(series), "groups": groups, "key": abbreviations_spelt_out(conditions)}
