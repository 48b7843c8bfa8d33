import json
import re
from dataclasses import replace

import pytest

from counterscope.inference.engine import ModelError, Prompt, Sampling
from counterscope.inference.loading import open_engine
from tests import needs
from tests.inference import tiny

GREEDY = Sampling(temperature=0, max_new_tokens=24)
SAMPLED = Sampling(temperature=1, max_new_tokens=24)


@pytest.fixture
def engine(tmp_path):
    return open_engine(tiny.save(tmp_path))


def texts(engine, prompts=tiny.PROMPTS, sampling=GREEDY):
    return [completion.text for completion in tiny.replies(engine, prompts, sampling)]


def watch(engine, action):
    """Call `action` with the shape of the tokens in each pass through the model."""
    engine.loaded().model.register_forward_pre_hook(
        lambda _model, _args, inputs: action(*inputs["input_ids"].shape), with_kwargs=True
    )


def test_a_real_model_gives_in_a_batch_what_generate_gives_alone():
    engine = open_engine(needs.model())
    prompts = [*tiny.PROMPTS[:5], tiny.PROMPTS[-1], Prompt("", "Hi")]
    completions = tiny.assert_equals_generate(engine, prompts, replace(GREEDY, max_new_tokens=14))
    assert {completion.finish for completion in completions} == {"stop", "length"}
    assert re.fullmatch("[0-9a-f]{40}", engine.revision)


def test_a_real_model_with_no_template_stops_before_writing_the_next_turn():
    engine = open_engine(needs.model("distilbert/distilgpt2"))
    prompt = Prompt("Answer.", "Hi", examples=(("Hello", "Hi there"), ("Bye", "Goodbye")))
    [reply] = tiny.replies(engine, [prompt], replace(GREEDY, repetition_penalty=1))
    assert reply.finish == "stop"
    assert reply.text and "User" not in reply.text


def test_a_completion_says_how_it_was_made(engine):
    [completion] = tiny.replies(engine, [Prompt("Be kind.", "Hello", seed=7)], SAMPLED)
    assert completion.rendered.endswith("Hello<|im_end|>\n<|im_start|>assistant\n")
    assert completion.seconds > 0
    details = json.loads(json.dumps(completion.details))
    assert details["settings"] == vars(SAMPLED) | {"seed": 7}
    assert (details["revision"], details["dtype"]) == (engine.revision, "float32")


def test_no_prompts_give_no_replies(engine):
    assert texts(engine, []) == []


def test_replies_longer_than_the_caches_spare_room(tmp_path):
    engine = open_engine(tiny.save(tmp_path, eos_token_id=1))
    completions = tiny.assert_equals_generate(engine, tiny.PROMPTS[:5], replace(GREEDY, max_new_tokens=80))
    assert max(completion.new_tokens for completion in completions) == 80


def test_identical_and_one_token_prompts(tmp_path):
    engine = open_engine(tiny.save(tmp_path, template="{{ messages[-1].content }}"))
    short, long = Prompt("", "a"), Prompt("", tiny.SYSTEMS[0] * 2)
    for prompts in ([short], [short, short, long, long], [long, long]):
        tiny.assert_equals_generate(engine, prompts, GREEDY)


def test_a_shared_prompt_is_read_once_even_across_calls(engine):
    passes = []
    watch(engine, lambda rows, width: passes.append(rows * width))
    prompts = [Prompt(system * 4, f"{n} cats") for n in range(5) for system in tiny.SYSTEMS[:2]]
    once = replace(GREEDY, max_new_tokens=1)
    total = sum(completion.prompt_tokens for completion in tiny.replies(engine, prompts, once))
    first = sum(passes)
    passes.clear()
    tiny.replies(engine, prompts, once)
    assert sum(passes) < first / 1.5 < total / 4


def test_finished_rows_leave_the_batch_and_are_yielded_at_once(engine):
    steps = []
    watch(engine, lambda rows, width: steps.append(rows) if width == 1 else None)
    seen = [(len(steps), completion.new_tokens) for _, completion in engine.generate(tiny.PROMPTS, GREEDY)]
    assert all(step == new_tokens for step, new_tokens in seen)
    assert sum(steps) == sum(new_tokens for _, new_tokens in seen)


def test_stopping_early_leaves_the_engine_and_torch_usable(engine):
    import torch

    expected = texts(engine)
    stream = engine.generate(tiny.PROMPTS, GREEDY)
    next(stream)
    assert not torch.is_inference_mode_enabled()
    stream.close()
    assert texts(engine) == expected


def test_a_sampled_reply_depends_on_its_seed_alone(engine):
    together = texts(engine, sampling=SAMPLED)
    assert [texts(engine, [prompt], SAMPLED)[0] for prompt in tiny.PROMPTS] == together
    assert texts(engine, tiny.PROMPTS[::-1], SAMPLED) == together[::-1]
    assert texts(engine, [replace(p, seed=p.seed + 1) for p in tiny.PROMPTS], SAMPLED) != together


def test_the_models_own_sampling_defaults_do_not_apply(engine, tmp_path):
    other = tiny.save(tmp_path / "other", do_sample=True, top_k=1, no_repeat_ngram_size=1, min_new_tokens=20)
    assert texts(engine, sampling=SAMPLED) == texts(open_engine(other), sampling=SAMPLED)


def test_a_batch_is_halved_when_memory_runs_out_midway(engine):
    import torch

    expected = texts(engine, sampling=SAMPLED)
    steps = []

    def run_out(rows, width):
        steps.append(rows)
        if len(steps) > 8 and rows > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")

    watch(engine, run_out)
    assert texts(engine, sampling=SAMPLED) == expected
    assert engine.loaded().batch_size == 3


def test_no_room_for_one_prompt_is_explained(engine):
    import torch

    watch(engine, lambda rows, width: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(ModelError, match="Memory ran out"):
        texts(engine)


def test_little_free_memory_makes_smaller_batches(engine, monkeypatch):
    expected = texts(engine)
    monkeypatch.setattr("counterscope.inference.devices.free_memory", lambda device: 200_000)
    completions = tiny.replies(engine, tiny.PROMPTS, GREEDY)
    assert [completion.text for completion in completions] == expected
    assert max(completion.details["batch_size"] for completion in completions) < 6


def test_a_bug_is_not_passed_off_as_a_model_fault(engine):
    watch(engine, lambda rows, width: int("x"))
    with pytest.raises(ValueError, match="invalid literal") as caught:
        texts(engine)
    assert not isinstance(caught.value, ModelError)


def test_an_overlong_prompt_fails_after_the_others_are_answered(engine):
    stream = engine.generate([Prompt("", "x " * 600), Prompt("", "Hello")], GREEDY)
    assert next(stream)[0] == 1
    with pytest.raises(ModelError, match="can hold 512") as caught:
        next(stream)
    assert caught.value.code == "prompt_too_long"


def test_a_reply_stops_at_the_end_of_the_context(tmp_path):
    build = lambda: tiny.causal("gpt2", tiny.BASE, n_embd=32, n_layer=1, n_head=4, n_positions=40)  # noqa: E731
    engine = open_engine(tiny.save(tmp_path, build, eos_token_id=1))
    for completion in tiny.replies(engine, [Prompt("", "No"), Prompt("", "Cats are lazy.")], Sampling(0)):
        assert (completion.finish, completion.prompt_tokens + completion.new_tokens) == ("length", 40)
        assert "context left room" in completion.details["notes"][-1]


def test_overflow_is_reported_rather_than_decoded(engine):
    engine.loaded().model.lm_head.weight.data.fill_(float("nan"))
    with pytest.raises(ModelError, match="COUNTERSCOPE_DTYPE"):
        texts(engine)


def test_every_end_token_counts_including_the_templates(tmp_path):
    loaded = open_engine(tiny.save(tmp_path, template=tiny.LLAMA3, eos_token_id=[50, 60])).loaded()
    assert loaded.end_tokens == {50, 60, tiny.SPECIAL.index("</s>"), tiny.SPECIAL.index("<|eot_id|>")}


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_runs(engine, monkeypatch, dtype):
    monkeypatch.setenv("COUNTERSCOPE_DTYPE", dtype)
    assert {c.details["dtype"] for c in tiny.replies(engine, tiny.PROMPTS, Sampling())} == {dtype}
