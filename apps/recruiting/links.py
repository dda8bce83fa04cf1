"""The links by which annotators enter a study."""

from apps.studies.models import Study

LINK_COLUMNS = ("id", "link")

_PROLIFIC_QUERY = "&".join(
    f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
)


def entry_link(study: Study, origin: str) -> str | None:
    """Return the study's shared link, with a platform's placeholders, or None if links are
    personal.
    """
    link, recruiting = origin + study.join_path, study.recruiting
    if recruiting.platform == "personal":
        return None
    if recruiting.platform == "prolific":
        return f"{link}?{_PROLIFIC_QUERY}"
    return f"{link}?{recruiting.id_parameter}={{ID}}" if recruiting.id_parameter else link
