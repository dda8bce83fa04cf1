from apps.results.breakdowns import StudyBreakdown
from apps.results.overviews import record_overview, study_overview
from apps.results.records import record_of
from ml.results.breakdown import item_tallies, reading_order, tallies


def check_breakdown(study):
    """What the pages read from the database is what the exports compute from the record."""
    breakdown, record = StudyBreakdown(study), record_of(study)
    responses, items = record.responses, record.setup.scored_items
    assert responses
    rows = list(breakdown.scored_rows())
    assert rows == [item.row for item in sorted(items, key=lambda item: not item.is_wrong)]
    assert breakdown.items(rows) == {item.row: item for item in items}
    assert breakdown.has_gold() == record.setup.has_gold
    assert breakdown.item_tallies(rows) == item_tallies(responses)

    names = list(breakdown.pseudonyms())
    assert breakdown.people(names) == record.people
    read, counted = breakdown.person_tallies(names), tallies(responses, lambda r: r.annotator)
    for name in names:
        for figure in ("answers", "replication", "accuracy"):
            assert getattr(read[name], figure) == getattr(counted[name], figure)
    assert breakdown.person_answers(names[0]) == [r for r in responses if r.annotator == names[0]]

    row = responses[0].item
    for condition in record.setup.conditions:
        found = breakdown.item_answers(row, list(breakdown.item_answer_ids(row, condition)))
        wanted = (r for r in responses if condition in (r.condition, r.left, r.right))
        assert [r._replace(position=0) for r in found] == [
            r._replace(position=0) for r in sorted(wanted, key=reading_order) if r.item == row
        ]
    assert study_overview(study).flag_notice == record_overview(study, record).flag_notice
