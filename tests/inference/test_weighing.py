"""A local model's probabilities, against one plain pass over the whole text for each option."""

import math

import pytest

from counterscope.inference.engine import Ask, ModelError, Prompt
from counterscope.inference.loading import open_engine
from tests.inference import tiny
from tests.inference.test_architectures import BUILT_LIKE, OTHERS

torch = tiny.torch
ASKS = [
    Ask(("1", "2", "3"), '{"calm":'),
    Ask(("0", "1", "9"), '{"calmness of the reply":'),
    Ask(("4", "5"), '{"tone":'),
]
RUBRIC = tiny.SYSTEMS[0]
PROMPTS = [Prompt(RUBRIC, user) for user in [*tiny.MESSAGES, "Cats are lazy. Not so.", "Cats are lazy."]]


def weighed(engine, prompts=PROMPTS, asks=ASKS):
    found = dict(engine.weigh(prompts, asks))
    return [[weights.probabilities for weights in found[index]] for index in range(len(prompts))]


def plainly(model, tokenizer, prompt, ask):
    """The probability of each option's tokens, after those that all the options' texts share."""
    if tokenizer.chat_template:
        options = {"add_generation_prompt": True, "enable_thinking": False, "tokenize": False}
        text = tokenizer.apply_chat_template(prompt.messages(), **options)
    else:
        text = f"<s>{prompt.system}\n\nUser: {prompt.user}\n\nAssistant: "
    rows = [tokenizer.encode(f"{text}{ask.lead} {one}", add_special_tokens=False) for one in ask.options]
    shared = next(n for n in range(len(rows[0])) if len({row[n] for row in rows}) > 1)
    passes = {}
    for row in rows:
        if tuple(row[:-1]) not in passes:
            with torch.inference_mode():
                logits = model(input_ids=torch.tensor([row[:-1]]), use_cache=False).logits[0]
            passes[tuple(row[:-1])] = logits[shared - 1 :].log_softmax(dim=1)
    return [
        math.exp(sum(passes[tuple(row[:-1])][n, token] for n, token in enumerate(row[shared:])))
        for row in rows
    ]


def assert_equals_plain_passes(engine, prompts=PROMPTS, asks=ASKS):
    loaded = engine.loaded()
    for prompt, rows in zip(prompts, weighed(engine, prompts, asks), strict=True):
        for ask, row in zip(asks, rows, strict=True):
            expected = plainly(loaded.model, loaded.chat.tokenizer, prompt, ask)
            assert row == pytest.approx(expected, rel=1e-3, abs=0)


@pytest.mark.parametrize("name", BUILT_LIKE)
def test_a_preset_gives_what_plain_passes_give(name, tmp_path):
    assert_equals_plain_passes(open_engine(tiny.save(tmp_path, **BUILT_LIKE[name])))


@pytest.mark.parametrize("name", OTHERS)
def test_other_kinds_of_cache_give_what_plain_passes_give(name, tmp_path):
    assert_equals_plain_passes(open_engine(tiny.save(tmp_path, OTHERS[name][0], tiny.THINKING)))


def test_a_window_that_only_some_prompts_outgrow(tmp_path):
    engine = open_engine(tiny.save(tmp_path, lambda: tiny.causal("mistral", sliding_window=95)))
    lengths = [len(engine.loaded().chat.render(prompt).tokens) for prompt in PROMPTS]
    assert min(lengths) + 25 < 95 < max(lengths) + 15
    assert_equals_plain_passes(engine)


def test_prompts_with_several_rubrics_or_no_template(tmp_path):
    assert_equals_plain_passes(open_engine(tiny.save(tmp_path / "chat")), tiny.PROMPTS)
    assert_equals_plain_passes(open_engine(tiny.save(tmp_path / "base", template=None)))


@pytest.mark.parametrize("joined", [[" 1", " 2", " 3"], [" 1"]], ids=["all digits", "one digit"])
def test_a_tokenizer_that_joins_the_space_to_the_digit(joined, tmp_path):
    tiny.save(tmp_path, lambda: tiny.causal("llama", vocab_size=tiny.VOCABULARY + 3))
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(joined)
    tokenizer.save_pretrained(tmp_path)
    assert [len(tokenizer.tokenize(f" {digit}")) for digit in "12"] == [1, 1 if " 2" in joined else 2]
    assert_equals_plain_passes(open_engine(str(tmp_path)), PROMPTS[:2])


def test_the_rubric_and_each_prompt_are_read_once(tmp_path):
    engine = open_engine(tiny.save(tmp_path))
    loaded, read = engine.loaded(), []
    embedding = loaded.model.get_input_embeddings()
    embedding.register_forward_hook(lambda module, inputs, output: read.append(inputs[0].numel()))
    weighed(engine, PROMPTS[:1])
    rubric, _ = read
    read.clear()

    weighed(engine, PROMPTS[1:2])

    leads = [len(loaded.chat.tokenizer.tokenize(f"{ask.lead} ")) for ask in ASKS]
    own = len(loaded.chat.render(PROMPTS[1]).tokens) - rubric
    assert rubric > len(loaded.chat.tokenizer.tokenize(RUBRIC))
    assert len(read) == 1
    assert own + max(leads) < read[0] < own + sum(leads)


def test_an_overlong_prompt_leaves_the_others_answered(tmp_path):
    engine, found = open_engine(tiny.save(tmp_path)), []
    with pytest.raises(ModelError) as error:
        for index, _ in engine.weigh([Prompt(RUBRIC, "xq " * 400), PROMPTS[0]], ASKS):
            found.append(index)
    assert (found, error.value.code) == ([1], "prompt_too_long")


def test_weights_that_overflow_give_no_probabilities(tmp_path):
    engine = open_engine(tiny.save(tmp_path))
    engine.loaded().model.lm_head.weight.data[5] = math.nan
    with pytest.raises(ModelError, match="not numbers"):
        weighed(engine)
