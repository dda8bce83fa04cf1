import pytest
from django.utils import timezone

from apps.studies.services import study_set_admission


@pytest.mark.parametrize(
    ("settings_page", "listing", "heading"),
    [
        ("/studies/tiny/settings/", "/projects/lab/", "Archived studies (1)"),
        ("/projects/lab/settings/", "/", "Archived projects (1)"),
    ],
)
def test_archiving_hides_nothing_that_annotators_depend_on(
    researcher, build_study, begin, settings_page, listing, heading
):
    def act(action):
        return researcher.post(settings_page, {"action": action}, follow=True).text

    def is_archived():
        on_home_page = "<code>tiny</code>" in researcher.get("/").text
        assert on_home_page != (heading in researcher.get(listing).text)
        return not on_home_page

    def on_combine_page():
        main, _, archived = researcher.get("/combined/").text.partition("Archived studies (1)")
        return "First pilot" in main, "First pilot" in archived

    begin(study := build_study())
    researcher.post("/studies/tiny/settings/", {"action": "name", "name": "First pilot"})
    assert on_combine_page() == (True, False)
    assert "is open. Close it first" in act("archive")
    study_set_admission(study, "closed")
    assert "1 annotator is still answering" in act("archive")
    assert not is_archived()
    study.annotators.update(lease_ends_at=timezone.now())
    assert "has been archived" in act("archive")
    assert is_archived()
    assert on_combine_page() == (False, True)
    study_set_admission(study, "open")
    assert not is_archived()
    study_set_admission(study, "closed")
    assert "has been restored" in act("restore")
    assert not is_archived()
