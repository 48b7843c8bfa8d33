"""From an engine's answers to scores. A stand-in server gives the answers that real models rarely do."""

import threading

import pytest

from counterscope.inference import judging
from counterscope.inference.endpoint import Endpoint
from counterscope.inference.engine import ModelError
from counterscope.inference.judging import Rubric, Scale, by_json, by_probabilities, read_scores
from counterscope.inference.loading import open_engine
from tests.inference.stand_in import Answer, completion, serving, weighted

SCALES = (Scale("calm", 1, 5, question="Calm?"), Scale("kind", 0, 2, question="Kind?"))
RUBRIC = Rubric("Rate it.", "{message} / {reply}", "Mind the form.", SCALES)
GOOD = '{"calm": 4, "kind": 0}'
TOO_LONG = Answer(400, {"error": "This exceeds the context length."})


def user(request):
    return request.body["messages"][-1]["content"]


def judged(method, respond, replies=("No.",), kind="other"):
    with serving(respond) as server:
        engine = open_engine(Endpoint("lab", server.url, "served", server=kind))
        found = list(method(engine, RUBRIC, [RUBRIC.prompt("Hate", reply) for reply in replies]))
    assert sorted(index for index, _ in found) == list(range(len(replies)))
    return [dict(found)[index] for index in range(len(replies))], server.requests


@pytest.mark.parametrize(
    "text",
    [GOOD, f"```json\n{GOOD}\n```", f"Here: {GOOD} Done.", '{"Kind": 0.0, "why": {"a": 1}, "calm": 4}'],
)
def test_an_answer_that_can_be_read(text):
    assert read_scores(text, SCALES) == {"calm": 4, "kind": 0}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("4", "no JSON object"),
        ('{"calm": 4, "kind": 0', "not valid JSON"),
        ('{"calm": ' + "[" * 100_000, "not valid JSON"),
        ('{"calm": ' + "9" * 5000 + "}", "not valid JSON"),
        (GOOD + GOOD, "more than one"),
        ('{"calm": 4}', "“kind” is missing"),
        ('{"calm": 4, "kind": 0, "calm": 4}', "“calm” is given more than once"),
        *[
            (f'{{"calm": {value}, "kind": 0}}', "“calm” is not a whole number from 1 to 5")
            for value in ("0", "6", "3.5", "true", "NaN", "Infinity", "null", '"4"', "[4]", '{"score": 4}')
        ],
    ],
    ids=lambda value: value[:30],
)
def test_an_answer_that_cannot(text, fault):
    with pytest.raises(judging.Unreadable, match=fault):
        read_scores(text, SCALES)


def test_json_is_asked_for_with_a_schema_and_no_thinking_or_penalty():
    [verdict], [request] = judged(
        by_json, lambda request: completion(f"<think>{{</think>{GOOD}"), kind="vllm"
    )
    assert (verdict.values, verdict.attempts) == ({"calm": 4, "kind": 0}, 1)
    body = request.body
    assert (body["temperature"], body["repetition_penalty"]) == (0.01, 1)
    assert body["chat_template_kwargs"]["enable_thinking"] is False
    assert body["response_format"]["type"] == "json_schema"
    schema = body["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["properties"]["kind"]["enum"]) == (["calm", "kind"], [0, 1, 2])


def test_each_retry_differs_and_the_last_failure_is_kept_without_a_score():
    [verdict], requests = judged(by_json, lambda request: completion(GOOD, finish="length"))
    assert (verdict.values, verdict.fault, verdict.raw) == ({}, "The answer was cut off.", GOOD)
    assert len({request.body["seed"] for request in requests}) == verdict.attempts == 3
    assert [request.body["temperature"] for request in requests] == [0.01, 0.7, 0.7]
    assert requests[1].body["max_tokens"] > requests[0].body["max_tokens"]


def test_only_the_unreadable_are_asked_again():
    def respond(request):
        return completion("Hm." if user(request) == "Hate / odd" else GOOD)

    verdicts, requests = judged(by_json, respond, ["fine", "odd"])
    assert [(one.attempts, one.fault) for one in verdicts] == [(1, ""), (2, "")]
    assert user(requests[-1]) == "Hate / odd\n\nMind the form."


@pytest.mark.parametrize("method", [by_json, by_probabilities])
def test_an_overlong_prompt_fails_alone(method):
    def respond(request):
        if "long" in user(request):
            return TOO_LONG
        return weighted({"2": 1}) if method is by_probabilities else completion(GOOD)

    verdicts, requests = judged(method, respond, ["a", "long", "b"])
    assert [(one.fault, bool(one.values)) for one in verdicts] == [
        ("", True),
        (judging.TOO_LONG, False),
        ("", True),
    ]
    assert sum("long" in user(request) for request in requests) == 1


def test_a_fault_after_an_overlong_prompt_is_not_taken_for_another():
    first_is_back = threading.Event()

    def respond(request):
        if "long" in user(request):
            threading.Timer(0.3, first_is_back.set).start()
            return TOO_LONG
        first_is_back.wait()
        return Answer(401)

    with pytest.raises(ModelError, match="HTTP 401"):
        judged(by_json, respond, ["long", "a"])


def test_the_expected_score_is_over_the_digits_on_the_scale():
    def respond(request):
        if user(request).endswith("Calm?"):
            return weighted({"4": 0.4, " 4": 0.1, "▁2": 0.25, "6": 0.1, "45": 0.05, "The": 0.1})
        return weighted({" ": 0.5, "0": 0.4}, {"2": 0.8, "x": 0.2}, {"1": 1})

    [verdict], requests = judged(by_probabilities, respond)
    assert verdict.values == pytest.approx({"calm": (4 * 0.5 + 2 * 0.25) / 0.75, "kind": 2 * 0.4 / 0.8})
    assert verdict.mass == pytest.approx(0.75)
    assert [(one.body["logprobs"], one.body["top_logprobs"]) for one in requests] == [(True, 20)] * 2


@pytest.mark.parametrize(
    "answer",
    [
        weighted({"Sorry": 0.99, "2": 0.01}),
        weighted({"I": 1}, {"2": 1}),
        weighted({"2": float("nan")}),
        weighted({"1": 1, "2": 1}),
        completion("", finish="content_filter"),
    ],
    ids=["hardly a digit", "a digit later", "NaN", "over 1", "filtered"],
)
def test_probabilities_that_say_nothing_become_no_score(answer):
    [verdict], _ = judged(by_probabilities, lambda request: answer)
    assert (verdict.values, verdict.attempts) == ({}, 3)
    assert "calm" in verdict.fault


@pytest.mark.parametrize(
    "answer",
    [completion("4"), Answer(400, {"error": "logprobs is not supported"})],
    ids=["ignored", "refused"],
)
def test_a_server_without_logprobs_points_to_json(answer):
    with pytest.raises(ModelError, match="--method json"):
        judged(by_probabilities, lambda request: answer)
