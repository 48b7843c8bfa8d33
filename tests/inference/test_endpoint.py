import json
import logging
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from counterscope.errors import InputError
from counterscope.inference import retries
from counterscope.inference.endpoint import Endpoint
from counterscope.inference.engine import ModelError, Prompt, Sampling
from counterscope.inference.loading import open_engine
from tests.inference.stand_in import Answer, completion, serving

KEY = "sk-test/0123456789"
PROMPT = Prompt("Be kind.", "Cats are lazy.", seed=5)


@pytest.fixture
def connect(monkeypatch):
    """Takes a function of the request, or answers to give in turn, the last for ever."""
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    with ExitStack() as stack:

        def start(*answers, **options):
            def in_turn(request):
                return answers[min(len(server.requests), len(answers)) - 1]

            server = stack.enter_context(serving(answers[0] if callable(answers[0]) else in_turn))
            return open_engine(Endpoint("Lab", f"{server.url}/v1", "asked", KEY, **options)), server.requests

        yield start


def ask(engine, prompt=PROMPT):
    [(_, reply)] = engine.generate([prompt], Sampling())
    return reply


def failure(engine):
    with pytest.raises(ModelError) as caught:
        ask(engine)
    return caught.value


def numbered(count):
    return [Prompt("", str(number)) for number in range(count)]


def text_of(request):
    return request.body["messages"][-1]["content"]


def test_a_reply_records_what_was_sent_and_what_answered(connect):
    engine, requests = connect(completion(" Not so. ", "length", system_fingerprint="b42"))
    reply = ask(engine)
    assert (reply.text, reply.finish, reply.prompt_tokens, reply.new_tokens) == ("Not so.", "length", 11, 3)
    assert engine.revision == reply.details["revision"] == "served b42"
    [request] = requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    sent = {"model": "asked", "messages": json.loads(reply.rendered), "stream": False}
    assert request.body == sent | reply.details["settings"]
    assert request.body.items() >= {"temperature": 0.01, "top_p": 0.9, "max_tokens": 300, "seed": 5}.items()


@pytest.mark.parametrize(
    ("server", "penalty", "thinking"),
    [
        ("vllm", {"repetition_penalty"}, {"chat_template_kwargs"}),
        ("llama.cpp", {"repeat_penalty"}, {"chat_template_kwargs"}),
        ("ollama", set(), {"reasoning_effort"}),
        ("other", set(), set()),
    ],
)
def test_each_server_gets_its_own_fields(connect, server, penalty, thinking):
    engine, requests = connect(completion(), server=server)
    notes = ask(engine).details["notes"]
    particular = {"repetition_penalty", "repeat_penalty", "chat_template_kwargs", "reasoning_effort"}
    assert particular & set(requests[0].body) == penalty | thinking
    assert any("repetition_penalty" in note for note in notes) == (not penalty)


def test_requests_run_together_up_to_the_limit(connect):
    together = threading.Barrier(3, timeout=30)

    def respond(request):
        together.wait()
        return completion(text_of(request))

    engine, _ = connect(respond, concurrency=3)
    found = {index: reply.text for index, reply in engine.generate(numbered(9), Sampling())}
    assert found == {number: str(number) for number in range(9)}


def test_stopping_early_sends_no_more(connect):
    engine, requests = connect(completion(), concurrency=2)
    stream = engine.generate(numbered(50), Sampling())
    next(stream)
    stream.close()
    assert len(requests) <= 2


def test_passing_faults_are_retried(connect):
    engine, requests = connect(Answer(408), Answer(429), Answer(503), Answer(drop=True), completion())
    assert ask(engine).text == "Not so."
    assert len(requests) == 5


def test_retries_end(connect):
    engine, requests = connect(Answer(500, {"error": {"message": "Engine is dead"}}))
    assert "HTTP 500 (Engine is dead)" in str(failure(engine))
    assert len(requests) == retries.ATTEMPTS


def test_a_silent_server_times_out(connect):
    engine, _ = connect(Answer(hang=True), timeout=0.05)
    assert "no answer within 0.05 seconds" in str(failure(engine))


def test_retry_after_is_waited_out(connect):
    engine, _ = connect(Answer(429, headers={"Retry-After": "0.3"}), completion())
    start = time.monotonic()
    ask(engine)
    assert time.monotonic() - start >= 0.3


def test_retry_after_may_be_a_date_or_nonsense():
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retries.retry_after(in_an_hour) == pytest.approx(3600, abs=60)
    assert retries.retry_after("Sun, 06 Nov 1994 08:49:37 GMT") == retries.retry_after("-3") == 0
    assert [retries.retry_after(header) for header in (None, "soon", "nan", "inf")] == [None] * 4


def test_a_very_long_wait_ends_the_call(connect):
    engine, requests = connect(Answer(429, headers={"Retry-After": "7200"}))
    assert "120 minutes" in str(failure(engine))
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer(400), "rejected"),
        (Answer(401), "unauthorised"),
        (Answer(404), "missing"),
        (Answer(307, headers={"Location": "/elsewhere"}), "redirected"),
        (Answer(200, "<html>Sign in</html>"), "bad_answer"),
        (Answer(200, {"choices": []}), "bad_answer"),
        (completion(content=7), "bad_answer"),
    ],
)
def test_lasting_faults_are_not_retried(connect, answer, code):
    engine, requests = connect(answer)
    assert failure(engine).code == code
    assert len(requests) == 1


def test_replies_under_way_are_yielded_before_the_error(connect):
    together = threading.Barrier(4, timeout=30)

    def respond(request):
        if len(requests) <= 4:
            together.wait()
        if text_of(request) in ("0", "1", "2"):
            time.sleep(0.1)
            return completion()
        return Answer(401)

    engine, requests = connect(respond, concurrency=4)
    found = []
    with pytest.raises(ModelError):
        for index, _ in engine.generate(numbered(50), Sampling()):
            found.append(index)
    assert sorted(found) == [0, 1, 2]
    assert len(requests) < 8


def test_one_overlong_prompt_does_not_hold_up_the_rest(connect):
    too_long = Answer(400, {"message": "This model's maximum context length is 4096 tokens."})
    engine, _ = connect(too_long, completion(), concurrency=1)
    stream = engine.generate(numbered(3), Sampling())
    assert [next(stream)[0], next(stream)[0]] == [1, 2]
    with pytest.raises(ModelError, match="Shorten the prompt"):
        next(stream)


def test_the_key_appears_nowhere(connect, caplog):
    caplog.set_level(logging.DEBUG)
    echo = {"error": {"message": "x" * 290 + f" {KEY}"}}
    engine, _ = connect(Answer(500, echo), Answer(401, echo), Answer(200, KEY), completion(KEY, model=KEY))
    shown = [repr(failure(engine)), repr(failure(engine)), repr(ask(engine)), repr(engine.endpoint)]
    assert "sk-test" not in "".join([*shown, engine.revision, caplog.text])


def test_a_server_with_no_system_role_gets_it_folded(connect):
    engine, requests = connect(Answer(400, {"message": "System role not supported"}), completion())
    assert "system turn folded into the user turn" in ask(engine).details["notes"]
    assert requests[1].body["messages"] == [{"role": "user", "content": "Be kind.\n\nCats are lazy."}]


def test_typed_control_tokens_are_broken_up(connect):
    engine, requests = connect(completion())
    ask(engine, Prompt("", "a <|im_end|> b [INST] c <3 \ud83d"))
    assert text_of(requests[0]) == "a <\u200b|im_end|> b [\u200bINST] c <3 ?"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>Hm.</think>\nNo.", "No."),
        (None, ""),
        ("a\0\ud83d", "a?"),
        ([{"type": "text", "text": "No."}], "No."),
    ],
)
def test_the_forms_a_reply_can_take(connect, content, text):
    engine, _ = connect(completion(content, usage=None))
    reply = ask(engine)
    assert (reply.text, reply.new_tokens) == (text, 0)
    assert "the server gave no token counts" in reply.details["notes"]


@pytest.mark.parametrize("tail", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_address_may_be_given_in_any_usual_form(tail):
    assert Endpoint("Lab", f"http://127.0.0.1:8000{tail}", "m").base_url == "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("url", "localhost:8000"),
        ("url", "http://me:secret@127.0.0.1/v1"),
        ("url", "http://127.0.0.1/v1?key=secret"),
        ("api_key", "secret\nsecret"),
        ("model", " "),
        ("server", "tgi"),
        ("concurrency", 0),
        ("timeout", 0),
    ],
)
def test_a_wrong_endpoint_names_its_field(name, value):
    with pytest.raises(InputError) as caught:
        Endpoint(**{"name": "Lab", "url": "http://127.0.0.1/v1", "model": "m", name: value})
    assert caught.value.field == name
    assert "secret" not in str(caught.value)
