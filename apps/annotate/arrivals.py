"""Who a link says that its visitor is."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from django.utils.crypto import constant_time_compare, salted_hmac

from apps.studies.models import Study

ID_RULE = "up to 100 ASCII letters, digits and . _ - @ + :"

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+:-]{0,99}")
_PARAMETERS = ("prolific_pid", "id")
# What scripts, survey tools and previews send when they have no id. Any other placeholder has
# brackets or a sign that an id cannot.
_STAND_INS = {
    *("undefined", "null", "none", "nan", "xxx", "assignment_id_not_available"),
    *("prolific_pid", "id", "participant_id", "session_id", "study_id"),
}


class Refused(Exception):
    """Someone cannot be seated. The reason is the key of the phrase that tells them."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Visitor(NamedTuple):
    platform_id: str = ""
    submission_id: str = ""

    @property
    def key(self) -> str:
        return self.platform_id.lower()


ANONYMOUS = Visitor()


def is_an_id(text: str) -> bool:
    return bool(_ID.fullmatch(text)) and text.lower() not in _STAND_INS


def visitor_from(query: Mapping[str, str], study: Study) -> Visitor:
    given = {name.lower(): value.strip() for name, value in query.items()}
    platform, own = study.recruiting.platform, study.recruiting.id_parameter
    names = [name for name in ((own or "").lower(), *_PARAMETERS) if name and name in given]
    if not names and platform == "link" and not own:
        return ANONYMOUS
    platform_id = given[names[0]] if names else ""
    if not is_an_id(platform_id) or platform_id.lower() == names[0]:
        raise Refused("unknown")
    if platform == "personal" and not constant_time_compare(
        given.get("key", ""), _key(study, platform_id)
    ):
        raise Refused("unknown")
    submission_id = given.get("session_id", "")
    return Visitor(platform_id, submission_id if is_an_id(submission_id) else "")


def personal_path(study: Study, platform_id: str) -> str:
    return f"{study.join_path}?{urlencode({'id': platform_id, 'key': _key(study, platform_id)})}"


def _key(study: Study, platform_id: str) -> str:
    signed = f"{study.join_code} {platform_id.lower()}"
    return salted_hmac("personal link", signed, algorithm="sha256").hexdigest()[:20]
