"""Taking the interim looks of a sequential study."""

from collections import Counter
from dataclasses import asdict, replace

from django.db import transaction

from apps.studies.models import Study
from ml.results.plans import analysis_plan
from ml.stats.looks import Look, LookTest, decided, look_tests, stopping_look

from .people import study_looks
from .records import record_of


def look_due(study: Study) -> int | None:
    """Return the size of the next look, if every questionnaire has that many people by now."""
    if not (study.planned_each and (sizes := study.analysis.look_sizes(study.planned_each))):
        return None
    looks = study_looks(study)
    if len(looks) >= len(sizes) or (stopping_look(looks) and study.state != "open"):
        return None
    size, cells = sizes[len(looks)], study.questionnaires.count()
    return size if len(_first_to_finish(study, size)) == size * cells else None


def looks_take(study: Study) -> None:
    """Take each look that is due, in turn. One may pause the study."""
    while size := look_due(study):
        _look_store(study, size, _look_analysed(study, size))
        study.refresh_from_db()


def _look_analysed(study: Study, size: int) -> list[LookTest]:
    """Test the primary comparisons on the first `size` people to finish each questionnaire."""
    people, record = _first_to_finish(study, size), record_of(study)
    settings, planned = study.analysis, record.setup.planned
    sizes = [*settings.look_sizes(planned), planned]
    shares, at = [each / planned for each in sizes], sizes.index(size)
    schedule = settings.schedule(shares[: at + 1])
    plan = replace(
        analysis_plan(record, by=()), schedule=schedule, is_between_looks=False, factors={}
    )
    futility_level = settings.schedule(shares).futility_levels()[at]
    return look_tests(record.of_people(people).analysed(plan), futility_level)


@transaction.atomic
def _look_store(study: Study, size: int, tests: list[LookTest]) -> None:
    """Store a look, and pause an open study if a comparison has newly crossed a boundary."""
    same = Study.all_objects.filter(pk=study.pk)
    same.select_for_update(no_key=True).values("pk").get()
    earlier = study_looks(study)
    if any(look.annotators >= size for look in earlier):
        return
    number = len(earlier) + 1
    study.looks.create(number=number, annotators=size, tests=list(map(asdict, tests)))
    if decided([Look(number, size, "", tests)]) - decided(earlier):
        same.filter(admission=Study.Admission.OPEN).update(admission=Study.Admission.PAUSED)


def look_notice(study: Study) -> str:
    """Return what the latest look calls for, if it is the reason for which recruiting stands."""
    looks = study_looks(study) if study.state == "paused" else []
    if not looks or looks[-1].went_on or decided(looks) == decided(looks[:-1]):
        return ""
    lead = f"Recruiting was paused at interim look {looks[-1].number}"
    if stopping_look(looks):
        return (
            f"{lead}: every primary comparison has crossed a boundary. The plan is to close the "
            "study now. If you resume it, that is reported as a departure."
        )
    return (
        f"{lead}: {len(decided(looks))} of the {len(looks[-1].tests)} primary comparisons have "
        "crossed a boundary. To decide the others, resume the study."
    )


def _first_to_finish(study: Study, size: int) -> set[str]:
    kept = study.annotators.filter(finished_at__isnull=False, exclusion="", withdrawn_at=None)
    counts, people = Counter[int](), set[str]()
    for name, cell in kept.order_by("finished_at", "pk").values_list(
        "pseudonym", "seat__questionnaire"
    ):
        counts[cell] += 1
        people |= {name} if counts[cell] <= size else set()
    return people
