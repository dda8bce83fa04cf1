import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.pilot.endpoint import Endpoint
from ml.pilot.local import LocalModel
from ml.pilot.parsing import choice_in
from tests.support import tiny
from tests.support.endpoint import KEY, endpoint

MOODS = ["Negative", "Positive", "Very positive"]


@pytest.mark.parametrize(
    ("reply", "names", "choice"),
    [
        (" **positive**.\n", MOODS, 1),
        ("I would say very  positive", MOODS, 2),
        ("Negative\n\nIt is not positive at all.", MOODS, 0),
        ("It could be negative or positive. The answer is: Positive", MOODS, 1),
        ("<think>Negative?</think>Positive", MOODS, 1),
        ("<think>It seems Negative", MOODS, None),
        ("Negative, Positive", MOODS, None),
        ("It isn't positive", MOODS, None),
        ("positively dull", MOODS, None),
        ("1", MOODS, None),
        ("", MOODS, None),
        ("This is not entailment", ["entailment", "not_entailment"], 1),
        ("No.", ["Yes", "No"], 1),
        ("我认为是正面的", ["负面", "正面"], 1),
    ],
)
def test_a_reply_counts_only_if_it_names_one_choice(reply, names, choice):
    assert choice_in(reply, names) == choice


@given(st.lists(st.text("ab .*(", min_size=1).map(str.strip).filter(bool), min_size=1), st.text())
def test_any_name_is_read_back_and_no_reply_is_a_crash(names, reply):
    names = list(dict.fromkeys(" ".join(name.split()) for name in names))
    assert [choice_in(name, names) for name in names] == list(range(len(names)))
    assert choice_in(reply, names) in [None, *range(len(names))]


@pytest.mark.parametrize(
    ("auto", "family"), [("CausalLM", "llama"), ("CausalLM", "gpt_neox"), ("Seq2SeqLM", "t5")]
)
def test_a_local_model_repeats_itself_and_never_gets_a_cut_prompt(tmp_path, auto, family):
    model = LocalModel(tiny.save_language_model(tmp_path, auto, family))
    reply = model.reply("the film was long " * 20)
    assert reply == model.reply("the film was long " * 20)
    assert len(reply.split()) <= 24
    assert model.reply("snow " * 400) is None


def test_a_model_that_cannot_write_is_refused(tmp_path):
    with pytest.raises(InputError, match="not trained to write text"):
        LocalModel(tiny.save_language_model(tmp_path, "MaskedLM", "bert"))


def test_an_endpoint_is_asked_again_when_busy_and_without_the_options_it_refuses():
    def reply(body):
        if len(server.bodies) == 1:
            return 429, {}
        if refused := body.keys() & {"temperature", "max_tokens"}:
            return 400, {"error": {"message": f"Unsupported parameter: '{min(refused)}'."}}
        return [{"type": "text", "text": " Hot"}]

    with endpoint(reply) as server:
        client = Endpoint(server.url, "big", KEY)
        assert [client.reply("Which?"), client.reply("And?")] == ["Hot", "Hot"]
    assert server.bodies[0]["temperature"] == 0
    assert server.bodies[4:] == [
        {"model": "big", "messages": [{"role": "user", "content": "And?"}]}
    ]


@pytest.mark.parametrize(
    ("key", "reply", "message"),
    [
        ("wrong-key", "Hot", "401: Incorrect key: …. Check SECONDGUESS_LLM_KEY"),
        ("key\n", "Hot", "holds a character that no key does"),
        (KEY, (404, {"error": "no model 'big'"}), "404: no model 'big'"),
        (KEY, (200, {"choices": []}), "not a chat completion"),
        (KEY, (302, {}), "answered 302"),
    ],
)
def test_an_endpoints_failure_is_named_without_the_key(key, reply, message):
    with endpoint(lambda body: reply) as server, pytest.raises(InputError, match=message):
        Endpoint(server.url, "big", key).reply("Which?")


def test_a_prompt_that_an_endpoint_finds_too_long_has_no_reply():
    refusal = 400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}}
    with endpoint(lambda body: refusal) as server:
        assert Endpoint(server.url, "big", KEY).reply("Which?") is None
