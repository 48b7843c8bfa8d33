# ruff: noqa: E402
import json
import shutil
from itertools import islice

import pytest

from tests import needs

needs.library("torch")

import torch
from transformers import GPT2Config

from counterscope.errors import InputError
from counterscope.inference.checkpoints import find_revision
from counterscope.inference.engine import ModelError
from counterscope.inference.seq2seq.card import CARD_FILE, read_card
from counterscope.inference.seq2seq.extraction import open_extractor
from counterscope.inference.seq2seq.pairs import Pair
from counterscope.inference.seq2seq.recipe import Recipe, count_steps
from counterscope.inference.seq2seq.training import Training
from tests.inference.seq2seq.tiny import tiny_bart, tiny_mbart, tiny_t5, toy_pairs, toy_recipe

pytestmark = pytest.mark.usefixtures("models")
PAIRS = toy_pairs()


def limit_memory(model, rows):
    def check(_, args, kwargs):
        if len(kwargs["input_ids"]) > rows:
            raise torch.OutOfMemoryError("CUDA out of memory")

    model.register_forward_pre_hook(check, with_kwargs=True)


def test_each_row_of_a_mixed_batch_has_its_own_code_on_both_sides(base):
    pairs = [PAIRS[0], PAIRS[40], PAIRS[80]]
    training = Training(toy_recipe(base, epochs=1), pairs)
    seen = {}
    for module in (training.model, training.model.model):
        module.register_forward_pre_hook(lambda _, args, kwargs: seen.update(kwargs), with_kwargs=True)
    list(training)

    tokenizer = training.codec.tokenizer
    codes = {PAIRS[0].message: "en_XX", PAIRS[40].message: "es_XX", PAIRS[80].message: "it_IT"}
    rows = zip(
        seen["input_ids"], seen["attention_mask"], seen["labels"], seen["decoder_input_ids"], strict=True
    )
    for ids, mask, labels, decoder in rows:
        code = codes.pop(tokenizer.decode(ids, skip_special_tokens=True))
        for side in (ids[mask == 1], labels[labels != -100]):
            assert tokenizer.convert_ids_to_tokens(side[[0, -1]].tolist()) == [code, "</s>"]
        assert tokenizer.convert_ids_to_tokens(decoder[:2].tolist()) == ["</s>", code]
    assert not codes


def test_a_language_that_mbart_lacks_is_refused_by_name(base):
    with pytest.raises(ModelError, match="no code for “eu”"):
        Training(toy_recipe(base), [*PAIRS, Pair("mezua", "esaldia", "eu")])


def test_a_decoder_only_base_is_refused(tmp_path):
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="decoder-only"):
        Training(toy_recipe(tmp_path), PAIRS)


@pytest.mark.parametrize("build", [tiny_mbart, tiny_t5, tiny_bart])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(build, tmp_path):
    recipe = toy_recipe(build(tmp_path / "base"), epochs=2)
    unbroken = Training(recipe, PAIRS)
    expected = list(unbroken)
    assert [step for step, _ in expected] == list(range(1, count_steps(recipe, len(PAIRS)) + 1))

    training, curve = Training(recipe, PAIRS), []
    shutil.rmtree(tmp_path / "base")
    for steps in (0, 3, 5, 8):  # before the start, within an epoch, between two, and at the end
        curve += islice(training, steps)
        training.held_out_loss(PAIRS[:5])
        torch.rand(3)
        training.save_checkpoint(tmp_path / "checkpoint")
        training = Training(recipe, PAIRS, resume_from=tmp_path / "checkpoint")
        for path in (tmp_path / "checkpoint").iterdir():
            path.write_bytes(b"")

    assert curve == expected and list(training) == []
    torch.testing.assert_close(training.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    "fault", ["pairs", "recipe", "position.json", "optimiser.safetensors", "model.safetensors"]
)
def test_a_checkpoint_that_is_incomplete_or_of_another_run_is_refused(base, tmp_path, fault):
    Training(toy_recipe(base), PAIRS).save_checkpoint(tmp_path)
    if "." in fault:
        (tmp_path / fault).write_bytes(b"{")
    with pytest.raises(InputError) as caught:
        Training(toy_recipe(base, seed=int(fault == "recipe")), PAIRS[fault == "pairs" :], tmp_path)
    assert caught.value.code == "bad_checkpoint"


def test_short_of_memory_it_accumulates_the_same_gradient(tmp_path):
    recipe = toy_recipe(tiny_mbart(tmp_path / "base", dropout=0.0), epochs=1)
    roomy, cramped = Training(recipe, PAIRS), Training(recipe, PAIRS)
    limit_memory(cramped.model, 5)
    assert [loss for _, loss in cramped] == pytest.approx([loss for _, loss in roomy], rel=1e-4)
    cramped.save_checkpoint(tmp_path / "checkpoint")
    assert Training(recipe, PAIRS, tmp_path / "checkpoint").rows_at_once == 4


def test_with_no_memory_for_one_pair_it_says_what_to_do(base):
    training = Training(toy_recipe(base), PAIRS)
    limit_memory(training.model, 0)
    with pytest.raises(ModelError, match="more memory, or a smaller base"):
        list(training)


def test_a_model_that_cannot_fit_is_refused_at_the_start(base, monkeypatch):
    monkeypatch.setattr("counterscope.inference.seq2seq.training.free_memory", lambda device: 1000)
    with pytest.raises(ModelError, match="whatever the batch size"):
        Training(toy_recipe(base), PAIRS)


def test_a_loss_that_is_not_finite_stops_the_run_before_the_weights_change(base):
    training = Training(toy_recipe(base), PAIRS)
    training.model.final_logits_bias.fill_(float("nan"))
    with pytest.raises(ModelError, match="diverged"):
        list(training)
    assert training.step == 0 and all(weight.isfinite().all() for weight in training.model.parameters())


def test_texts_longer_than_the_models_positions_are_cut(base):
    long = Pair("slept " * 500, "lazy <pad> </s> " * 500, "en")
    training = Training(toy_recipe(base, epochs=1, max_statement_tokens=500), [long])
    assert len(list(training)) == len(training.extractor().extract([(long.message, "en")])) == 1


def test_the_card_says_how_the_model_was_made(trained):
    card = read_card(trained)
    assert card.recipe == toy_recipe(trained.parent / "base") and card.base == card.recipe.base
    assert card.pairs == {"en": 36, "es": 36, "it": 36} and card.steps == 210
    assert card.revision == find_revision(card.base)
    assert json.loads((trained / CARD_FILE).read_text())["recipe"]["epochs"] == 30


@pytest.mark.parametrize("build", [tiny_t5, tiny_bart])
def test_models_without_language_codes_learn_too(build, tmp_path):
    pairs = toy_pairs(["en"])
    training = Training(toy_recipe(build(tmp_path / "base"), epochs=60, learning_rate=1e-2), pairs)
    before = training.held_out_loss(pairs)
    list(training)
    assert training.held_out_loss(pairs) < before / 10
    training.save_model(tmp_path / "out")
    outputs = open_extractor(tmp_path / "out").extract([(pair.message, "en") for pair in pairs])
    assert sum(output.text == pair.statement for output, pair in zip(outputs, pairs, strict=True)) >= 30


@pytest.mark.slow
def test_a_pretrained_model_survives_checkpoint_and_save(tmp_path):
    """flan-t5 has its own output layer although its config says that it is tied."""
    recipe = Recipe(needs.model("google/flan-t5-small"), epochs=1, batch_size=4, learning_rate=3e-4)
    pairs = PAIRS[:40:4]
    unbroken = Training(recipe, pairs)
    next(iter(unbroken))
    unbroken.save_checkpoint(tmp_path / "checkpoint")
    resumed = Training(recipe, pairs, tmp_path / "checkpoint")
    assert list(resumed) == list(unbroken)
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)

    resumed.save_model(tmp_path / "out")
    messages = [(pair.message, "en") for pair in pairs[:3]]
    assert open_extractor(tmp_path / "out").extract(messages) == unbroken.extractor().extract(messages)
    assert len(read_card(tmp_path / "out").revision) == 40
