"""A stand-in for Prolific's API, on loopback, written from its published contract.

It accepts only what the contract lists, and sends only the fields that the contract promises.
Where the contract is silent, it follows the assumptions in docs/recruiting.md.
"""

import json
import re
import secrets
import threading
from contextlib import suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token"
_REQUIRED = (
    *("name", "description", "external_study_url", "prolific_id_option"),
    *("total_available_places", "estimated_completion_time", "reward"),
)
_OPTIONAL = (
    *("internal_name", "completion_codes", "filters", "project", "metadata"),
    *("maximum_allowed_time", "device_compatibility", "submissions_config"),
)
_EDITABLE_ONCE_PUBLISHED = {"internal_name", "submissions_config", "total_available_places"}
_TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("UNPUBLISHED", "SCHEDULE_PUBLISH"): "SCHEDULED",
    ("SCHEDULED", "CANCEL_PUBLISH"): "UNPUBLISHED",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "COMPLETED",
}
# The actions of a completion code that every workspace has, each with the fields that it needs.
_CODE_ACTIONS = {
    "AUTOMATICALLY_APPROVE": set(),
    "MANUALLY_REVIEW": set(),
    "REQUEST_RETURN": {"return_reason"},
    "ADD_TO_PARTICIPANT_GROUP": {"participant_group"},
    "REMOVE_FROM_PARTICIPANT_GROUP": {"participant_group"},
}
_FREED = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
_LISTED = ("id", "participant_id", "status", "started_at", "study_code", "return_requested")
_EXIT = "https://app.prolific.com/submissions/complete?cc="
_NOW = "2026-01-01T12:00:00Z"

POUNDS_PROJECT, DOLLARS_PROJECT = "a" * 24, "b" * 24
_CURRENCIES = {POUNDS_PROJECT: "GBP", DOLLARS_PROJECT: "USD"}


class Refusal(Exception):
    def __init__(self, status, detail):
        error = {"status": status, "error_code": 140000, "title": "Refused", "detail": detail}
        self.reply = status, {"error": error}


class Prolific:
    """One account. Money is in pence, and `spent` is all that has left it in bonuses."""

    largest_page = 3
    """Fewer than a client may ask for, since the real limit is unknown."""

    approves_at_once = True
    """If False, a bulk approval is accepted but has yet to be carried out."""

    def __init__(self):
        self.stalls, self.stall_ended = [], threading.Event()
        self.studies, self.submissions, self.batches = {}, {}, {}
        self.calls, self.spent, self._faults, self._lock = [], 0, [], threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.prolific = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *exception):
        self.stall_ended.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def study(self):
        (only,) = self.studies.values()
        return only

    @property
    def rewards_paid(self):
        approved = sum(each["status"] == "APPROVED" for each in self.submissions.values())
        return approved * self.study["reward"]

    def start(self):
        """Someone takes a place, which needs an active study with one free."""
        taken = sum(each["status"] not in _FREED for each in self.submissions.values())
        assert self.study["status"] == "ACTIVE"
        assert taken < self.study["total_available_places"]
        return self.accept()

    def submit(self, submission, address):
        """A participant follows the study's link back, and the actions of its code are run."""
        assert address.startswith(_EXIT)
        assert submission["status"] == "ACTIVE"
        submission |= {"study_code": address.removeprefix(_EXIT), "status": "AWAITING REVIEW"}
        codes = {each["code"]: each["actions"] for each in self.study["completion_codes"]}
        actions = [each["action"] for each in codes.get(submission["study_code"], [])]
        if "AUTOMATICALLY_APPROVE" in actions:
            submission["status"] = "APPROVED"
        if "REQUEST_RETURN" in actions:
            submission["return_requested"] = _NOW
        ended = sum(s["status"] not in (*_FREED, "ACTIVE") for s in self.submissions.values())
        if self.study["status"] == "ACTIVE" and ended >= self.study["total_available_places"]:
            self.study["status"] = "AWAITING REVIEW"

    def give_back(self, submission):
        """A participant returns their submission, which is then unpaid."""
        assert submission["status"] in ("ACTIVE", "AWAITING REVIEW", "TIMED-OUT")
        submission["status"] = "RETURNED"

    def accept(self, status="ACTIVE", person=None):
        """Add a submission in any status. Gives it, with the `query` of its link."""
        each = {"id": _id(), "participant_id": person or _id(), "status": status}
        each |= {"study_id": self.study["id"], "bonus_payments": [], "started_at": _NOW}
        each |= {"study_code": None, "return_requested": None}
        self.submissions[each["id"]] = each
        link = self.study["external_study_url"]
        for name, key in [("PROLIFIC_PID", "participant_id"), ("STUDY_ID", "study_id")]:
            link = link.replace(f"{{{{%{name}%}}}}", each[key])
        each["query"] = "?" + urlsplit(link.replace("{{%SESSION_ID%}}", each["id"])).query
        return each

    def fail(self, part, status, body="", *, after_acting=False):
        """The next call whose path has `part` gets this reply; with no status, none at all."""
        self._faults.append((part, after_acting, (status, body)))

    def stall(self, part):
        """The reply to the next call whose path has `part` trickles in, and never ends."""
        self.stalls.append(part)

    def reply(self, method, target, token, body):
        address = urlsplit(target)
        path, query = address.path.removeprefix("/api/v1"), dict(parse_qsl(address.query))
        with self._lock:
            self.calls.append(f"{method} {path}")
            if fault := next((each for each in self._faults if each[0] in path), None):
                self._faults.remove(fault)
                if not fault[1]:
                    return fault[2]
            try:
                if token != f"Token {TOKEN}":
                    raise Refusal(401, "Invalid token.")
                reply = self._route(method, path, query | body)
            except Refusal as refusal:
                reply = refusal.reply
            return fault[2] if fault else reply

    def _route(self, method, path, data):
        routes = {
            "POST /studies/": self._create,
            "GET /studies/ID/": lambda _, key: (200, dict(_found(self.studies, key))),
            "DELETE /studies/ID/": self._delete,
            "GET /studies/ID/cost/": self._cost,
            "PATCH /studies/ID/": self._change,
            "POST /studies/ID/transition/": self._transition,
            "GET /submissions/": self._list,
            "GET /submissions/ID/": self._submission,
            "POST /submissions/ID/transition/": self._review,
            "POST /submissions/bulk-approve/": self._approve,
            "POST /submissions/bonus-payments/": self._quote,
            "POST /bulk-bonus-payments/ID/pay/": self._pay,
        }
        if not (route := routes.get(f"{method} {re.sub('[0-9a-f]{24}', 'ID', path)}")):
            raise Refusal(404, "Not found.")
        return route(data, *re.findall("[0-9a-f]{24}", path))

    def _cost(self, data, key):
        study = _found(self.studies, key)
        rewards = study["reward"] * study["total_available_places"]
        if data.get("is_projected") != "true":
            rewards = self.rewards_paid

        def breakdown(amount):
            parts = {"rewards": amount, "fees": amount / 3, "tax": amount / 15}
            currency = _CURRENCIES[study["project"]]
            return {name: {"amount": each, "currency": currency} for name, each in parts.items()}

        return 200, {"rewards": breakdown(rewards), "bonuses": breakdown(self.spent)}

    def _create(self, data):
        _check_study(study := {"project": POUNDS_PROJECT} | data)
        key = _id()
        self.studies[key] = study | {"id": key, "status": "UNPUBLISHED"}
        return 201, dict(self.studies[key])

    def _change(self, data, key):
        study, places = _found(self.studies, key), "total_available_places"
        _check_study({k: v for k, v in study.items() if k not in ("id", "status")} | data)
        if study["status"] != "UNPUBLISHED":
            more = data.get(places, study[places]) - study[places]
            if not set(data) <= _EDITABLE_ONCE_PUBLISHED or more < 0:
                raise Refusal(400, "A published study can only gain places.")
            if more and study["status"] in ("COMPLETED", "AWAITING REVIEW"):
                study["status"] = "ACTIVE"
        study |= data
        return 200, dict(study)

    def _delete(self, _, key):
        if _found(self.studies, key)["status"] != "UNPUBLISHED":
            raise Refusal(400, "Only a draft can be deleted.")
        del self.studies[key]
        return 200, {}

    def _transition(self, data, key):
        study, action = _found(self.studies, key), data.get("action")
        if (study["status"], action) not in _TRANSITIONS:
            raise Refusal(400, f"A study that is {study['status']} cannot {action}.")
        if action == "SCHEDULE_PUBLISH" and "publish_at" not in data:
            raise Refusal(400, {"publish_at": ["This field is required."]})
        study["status"] = _TRANSITIONS[study["status"], action]
        return 200, dict(study)

    def _list(self, data):
        if "study" not in data:
            raise Refusal(400, {"study": ["This field is required."]})
        every = [each for each in self.submissions.values() if each["study_id"] == data["study"]]
        size = min(int(data.get("page_size", 20)), self.largest_page)
        page = int(data.get("page", 1))
        if not (part := every[size * (page - 1) : size * page]) and page > 1:
            raise Refusal(404, "Invalid page.")
        results = [{key: each[key] for key in _LISTED} | {"has_siblings": False} for each in part]
        following = f"{self.url}/submissions/?page={page + 1}" if size * page < len(every) else None
        links = {"next": {"href": following}}
        return 200, {"results": results, "meta": {"count": len(every)}, "_links": links}

    def _submission(self, _, key):
        each = _found(self.submissions, key)
        shown = {name: each[name] for name in ("id", "study_id", "status", "bonus_payments")}
        return 200, shown | {"participant": each["participant_id"]}

    def _review(self, data, key):
        if data.get("action") != "APPROVE":
            raise Refusal(400, "That cannot be done to this submission.")
        self._approvable(key)["status"] = "APPROVED"
        return self._submission(data, key)

    def _approve(self, data):
        if not data.get("submission_ids"):
            raise Refusal(400, {"submission_ids": ["This field is required."]})
        for each in [self._approvable(key) for key in data["submission_ids"]]:
            if self.approves_at_once:
                each["status"] = "APPROVED"
        return 200, "The request is being processed."

    def _approvable(self, key):
        each = _found(self.submissions, key)
        if each["status"] not in ("AWAITING REVIEW", "TIMED-OUT", "APPROVED"):
            raise Refusal(400, f"A submission that is {each['status']} cannot be approved.")
        return each

    def _quote(self, data):
        lines = [line.split(",") for line in data["csv_bonuses"].splitlines()]
        if any(self.submissions.get(k, {}).get("study_id") != data["study_id"] for k, _ in lines):
            raise Refusal(400, "An id is not in this study.")
        self.batches[key := _id()] = [(each, int(Decimal(amount) * 100)) for each, amount in lines]
        amount = sum(pence for _, pence in self.batches[key])
        costs = {"fees": amount / 3, "vat": amount / 15, "total_amount": amount * 1.4}
        return 201, {"id": key, "study": data["study_id"], "amount": amount, **costs}

    def _pay(self, _, key):
        """It pays again each time that it is asked."""
        for each, pence in _found(self.batches, key):
            self.submissions[each]["bonus_payments"].append(pence)
            self.spent += pence
        return 202, "Accepted"


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        prolific, token = self.server.prolific, self.headers["Authorization"]
        status, body = prolific.reply(self.command, self.path, token, sent)
        if stalled := next((part for part in prolific.stalls if part in self.path), None):
            prolific.stalls.remove(stalled)
            self.send_response(status)
            self.end_headers()
            with suppress(OSError):
                while not prolific.stall_ended.wait(0.02):
                    self.wfile.write(b" ")
        elif status:
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *arguments):
        pass


def _check_study(study):
    faults = {name: "This field is required." for name in _REQUIRED if not study.get(name)}
    faults |= dict.fromkeys(study.keys() - {*_REQUIRED, *_OPTIONAL}, "There is no such field.")
    for name in ("reward", "total_available_places", "estimated_completion_time"):
        if not isinstance(study.get(name), int) or study[name] < 1:
            faults[name] = "This must be a whole number above 0."
    if study.get("prolific_id_option") not in ("url_parameters", "question", "not_required"):
        faults["prolific_id_option"] = "That is not a valid choice."
    if study["project"] not in _CURRENCIES:
        faults["project"] = "There is no such project."
    codes = study.get("completion_codes") or []
    if not codes or not all(map(_is_code, codes)) or len({c["code"] for c in codes}) < len(codes):
        faults["completion_codes"] = "Give one or more different codes, each with valid actions."
    if faults:
        raise Refusal(400, {name: [fault] for name, fault in faults.items()})


def _is_code(code):
    if not {"code", "code_type", "actions"} <= code.keys():
        return False
    actions = {each.get("action"): each.keys() - {"action"} for each in code["actions"]}
    conflict = {"AUTOMATICALLY_APPROVE", "MANUALLY_REVIEW"} <= actions.keys()
    return not conflict and all(_CODE_ACTIONS.get(name) == keys for name, keys in actions.items())


def _id():
    return secrets.token_hex(12)


def _found(things, key):
    if key not in things:
        raise Refusal(404, "Not found.")
    return things[key]
