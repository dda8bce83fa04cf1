"""The client, against a stand-in that hangs, refuses, limits the rate and thinks aloud."""

import threading

import pytest

from ml.errors import InputError
from ml.models.llm import endpoint as client
from ml.models.llm.access import EndpointAccess, EndpointSettings, Ledger
from ml.models.llm.replies import user
from ml.progress import silent
from tests.support.endpoint import FILTERED, HANG, KEY, completion, endpoint


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_DELAY_SECONDS", 0.0001)
    monkeypatch.setattr(client, "_GRACE_SECONDS", 0.1)


def ask(server, *texts, progress=silent, replies=None, wants_odds=False, **settings):
    replies = {} if replies is None else replies
    own = client.Endpoint(EndpointSettings(server.url, **{"key": KEY} | settings), "big")
    prompts = [[user(text)] for text in texts]
    own.ask(prompts, replies.__setitem__, Ledger(), progress, wants_odds=wants_odds)
    return [replies[index] for index in range(len(texts))]


def text_of(body):
    return body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("sent", "status", "text", "thinking"),
    [
        ([{"type": "text", "text": " Hot"}], "answered", "Hot", ""),
        ("<think>Cold?</think>Hot", "answered", "Hot", "Cold?"),
        ("Cold?</think>\n\nHot", "answered", "Hot", "Cold?"),
        (completion("Hot", reasoning_content="Cold?"), "answered", "Hot", "Cold?"),
        (completion(None, "length", reasoning="Hot, but"), "cut off", "", "Hot, but"),
        (completion("Hot at first, but", "length"), "cut off", "Hot at first, but", ""),
        (completion("Hot", "content_filter"), "refused", "Hot", ""),
        (completion(None, refusal="No."), "refused", "", ""),
        (FILTERED, "refused", "", ""),
        ((400, {"error": {"code": "context_length_exceeded"}}), "too long", "", ""),
    ],
)
def test_a_reply_gets_its_own_status_and_never_fails_the_rest(sent, status, text, thinking):
    with endpoint(lambda body: sent if text_of(body) == "odd" else "Cold") as server:
        first, second = ask(server, "odd", "plain")
    assert (first.status, first.text, first.thinking) == (status, text, thinking)
    assert (second.status, second.text, second.revision) == ("answered", "Cold", "stand-in-1")


def test_refused_settings_are_replaced_once_and_recorded():
    def reply(body):
        if refused := body.keys() & {"temperature", "max_tokens", "logprobs"}:
            return 400, {"error": {"message": f"Unsupported parameter: '{min(refused)}'."}}
        return "Hot"

    with endpoint(reply) as server:
        replies = ask(server, "Which?", "And?", wants_odds=True)
    assert [each.decoding for each in replies] == [{"max_completion_tokens": 4096}] * 2
    assert server.bodies[0]["temperature"] == 0
    assert server.bodies[4:] == [
        {"model": "big", "messages": [user("And?")], "max_completion_tokens": 4096}
    ]


def test_a_rate_limit_is_waited_out_but_not_a_spent_quota_or_a_broken_server():
    with endpoint(lambda body: (429, {}) if len(server.bodies) < 12 else "Hot") as server:
        assert ask(server, "Which?")[0].text == "Hot"
    for sent, calls in [
        ((429, {"error": {"code": "insufficient_quota"}}), 1),
        ((429, {}, ("Retry-After", "86400")), 1),
        ((503, {}), 5),
    ]:
        with endpoint(lambda body, sent=sent: sent) as server:
            with pytest.raises(InputError, match=f"answered {sent[0]}"):
                ask(server, "Which?", "And?")
            assert len(server.bodies) == calls


def test_a_hang_is_reported_at_its_first_timeout():
    with endpoint(lambda body: HANG) as server:
        with pytest.raises(InputError, match=r"did not answer within 0\.5 s"):
            ask(server, *"abcdefgh", timeout=0.5)
        assert len(server.bodies) <= 1


def test_a_stop_ends_hanging_calls_and_keeps_the_replies_so_far():
    def stop(*arguments):
        if len(server.bodies) == 3:
            raise KeyboardInterrupt

    replies = {}
    with (
        endpoint(lambda body: "Hot" if text_of(body) == "a" else HANG) as server,
        pytest.raises(KeyboardInterrupt),
    ):
        ask(server, *"abcdefgh", progress=stop, replies=replies, concurrency=2, timeout=3600)
    assert (list(replies), len(server.bodies)) == ([0], 3)


def test_calls_run_side_by_side_up_to_the_limit():
    together, waiting, most = threading.Barrier(3, timeout=30), set(), []

    def reply(body):
        waiting.add(text := text_of(body))
        most.append(len(waiting))
        if text != "a":
            together.wait()
        waiting.remove(text)
        return text

    with endpoint(reply) as server:
        assert [each.text for each in ask(server, *"abcdefg", concurrency=3)] == list("abcdefg")
    assert max(most) == 3


@pytest.mark.parametrize(
    ("key", "reply", "message"),
    [
        ("wrong-key", "Hot", "401: Incorrect key: …. Check SECONDGUESS_LLM_KEY"),
        ("key\n", "Hot", "holds a character that no key does"),
        # The key that is meant for another host is not sent.
        ("", "Hot", r"401: Incorrect key:\. Check"),
        (KEY, (404, {"error": "no model 'big'"}), "404: no model 'big'"),
        (KEY, (200, {"choices": []}), "not a chat completion"),
        (KEY, (307, {}, ("Location", "/elsewhere")), "answered 307"),
    ],
)
def test_an_endpoints_failure_is_named_without_the_key(monkeypatch, key, reply, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with endpoint(lambda body: reply) as server, pytest.raises(InputError, match=message):
        ask(server, "Which?", key=key)


def test_a_python_program_takes_its_settings_from_the_environment(monkeypatch):
    monkeypatch.setenv("SECONDGUESS_LLM_TIMEOUT", " 7.5")
    assert EndpointAccess().settings().timeout == 7.5
    monkeypatch.setenv("SECONDGUESS_LLM_CONCURRENCY", "0")
    with pytest.raises(InputError, match=r"SECONDGUESS_LLM_CONCURRENCY: .* greater than 0"):
        EndpointAccess().settings()
