"""The page of a study's power, cost and audits."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.access import researcher_of
from apps.accounts.pages import read_only
from ml.errors import InputError
from ml.results.forecast import Aim
from ml.results.tables import rationale_agreement_table
from ml.results.word_audits import faithfulness_audit_table

from .. import makers
from ..access import source_or_404
from ..downloads import export_content, own_query, shows_progress
from ..forms import PRESET_PREFIX, AuditForm
from ..indexes import setup_for
from ..planning import dimensions_of, from_preset, review_design
from ..records import source_get


@read_only
@shows_progress
def audit(request: HttpRequest, slug: str) -> HttpResponse:
    source, form = (
        source_or_404(request, slug),
        AuditForm(own_query(request) or None, researcher_of(request)),
    )
    aim, spread, notes = Aim(), None, list[str]()
    setup = setup_for(request, source)
    if form.is_valid():
        aim = form.aim()
        try:
            if (pilot := form.cleaned_data["pilot"]).startswith(PRESET_PREFIX):
                name = pilot.removeprefix(PRESET_PREFIX)
                spread, notes = from_preset(name, dimensions_of(setup), aim)
            elif pilot:
                export = makers.pilot_variances(earlier := source_get(pilot))
                content = export_content(request, export, [earlier])
                spread, notes = makers.VARIANCES.validate_json(content)
        except InputError as error:
            form.add_error("pilot", str(error))
    review = review_design(setup, aim, spread)
    context = {"study": source, "form": form, "review": review, "notes": notes, "piloted": spread}
    audits, agreement = review.faithfulness_audits, setup.rationale_agreement
    shown = {
        "conditions_of_study": setup.conditions,
        "asked": setup.file.design.asked,
        "against_random": audits and faithfulness_audit_table(audits),
        "agreement": agreement and rationale_agreement_table(agreement),
    }
    return render(request, "results/audit.html", context | shown)
