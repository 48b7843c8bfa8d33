# ruff: noqa: E402
import shutil

import pytest

from tests import needs

needs.library("torch")

import torch
from transformers import GenerationConfig, GPT2Config, MBartTokenizer, WhisperConfig

from counterscope.errors import InputError
from counterscope.inference.engine import ModelError
from counterscope.inference.seq2seq.bases import is_seq2seq
from counterscope.inference.seq2seq.card import CARD_FILE
from counterscope.inference.seq2seq.codec import Codec
from counterscope.inference.seq2seq.extraction import PROBES, open_extractor
from counterscope.inference.seq2seq.pairs import Pair, split_pairs
from counterscope.inference.seq2seq.scores import evaluate
from counterscope.inference.seq2seq.training import Training
from tests.inference.seq2seq.tiny import tiny_bart, tiny_extractor, toy_pairs, toy_recipe

pytestmark = pytest.mark.usefixtures("models")
TRAIN, HELD_OUT = split_pairs(toy_pairs())
MESSAGES = [(pair.message, pair.language) for pair in HELD_OUT]


def test_mbart_learns_to_answer_unseen_messages_in_their_language(base, trained):
    before = evaluate(Training(toy_recipe(base), TRAIN).extractor(), TRAIN, HELD_OUT)
    after = evaluate(open_extractor(trained), TRAIN, HELD_OUT)
    for language in ("en", "es", "it"):
        scores = after["languages"][language]["scores"]
        assert before["languages"][language]["scores"]["model"]["rougeL"] < 20
        assert scores["model"]["rougeL"] > max(90, scores["commonest_statement"]["rougeL"])
        assert scores["model"]["rates"]["wrong_language"] == 0


def test_batches_give_what_single_messages_give(trained):
    extractor = open_extractor(trained)
    assert extractor.extract(MESSAGES) == [extractor.extract([message])[0] for message in MESSAGES]
    assert extractor.extract([]) == []
    assert extractor.languages == ("en", "es", "it")


def test_the_first_token_is_forced_for_each_row_as_transformers_would_force_it(base):
    extractor = Training(toy_recipe(base), TRAIN).extractor()  # untrained, so it would not choose the code
    model, tokenizer = extractor.model.eval(), extractor.codec.tokenizer
    codes = {"it": "it_IT", "EN": "en_XX", "pt-BR": "pt_XX"}
    rows = extractor.codec.encode([("the Robots slept", language) for language in codes], 20)
    for output, code in zip(extractor._generate(rows, list(codes)), codes.values(), strict=True):
        tokenizer.src_lang = code
        forced = tokenizer.convert_tokens_to_ids(code)
        inputs = tokenizer("the Robots slept", return_tensors="pt")
        expected = model.generate(**inputs, forced_bos_token_id=forced, max_new_tokens=8)[0].tolist()
        assert output[1] == forced and output[: len(expected)] == expected


def test_a_language_that_mbart_lacks_is_refused_by_name(trained):
    extractor = open_extractor(trained)
    assert extractor.supports("de") and not extractor.supports("eu")
    with pytest.raises(ModelError, match="“eu”"):
        extractor.extract([("mezua", "eu")])


def test_other_schemes_of_language_codes_are_refused():
    with pytest.raises(ModelError, match="only those of mBART-50"):
        Codec(MBartTokenizer(), "lab/cc25")


def test_special_tokens_in_a_message_are_not_obeyed(trained):
    codec = open_extractor(trained).codec
    assert codec.encode([("all </s> day <pad> es_XX", "en")], 20) == codec.encode([("all day", "en")], 20)


def test_a_statement_that_meets_the_limit_is_flagged(base):
    extractor = Training(toy_recipe(base, max_statement_tokens=8), TRAIN).extractor()
    extractor.model.final_logits_bias[0, extractor.codec.tokenizer.convert_tokens_to_ids("a")] = 100
    assert "cut_off" in extractor.extract(MESSAGES[:1])[0].flags


def test_the_batch_is_halved_when_memory_runs_out(trained, monkeypatch):
    extractor = open_extractor(trained)
    expected, generate, room = extractor.extract(MESSAGES), extractor.model.generate, 4

    def cramped(**inputs):
        if len(inputs["input_ids"]) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return generate(**inputs)

    monkeypatch.setattr(extractor.model, "generate", cramped)
    monkeypatch.setattr(extractor, "batch_size", 32)
    assert extractor.extract(MESSAGES) == expected
    room = 0
    with pytest.raises(ModelError, match="more memory"):
        extractor.extract(MESSAGES)


def test_a_checkpoint_from_elsewhere_is_let_through_without_its_decoding_settings(trained, tmp_path):
    expected = open_extractor(trained).extract(MESSAGES)
    shutil.copytree(trained, tmp_path / "theirs", ignore=shutil.ignore_patterns(CARD_FILE))
    GenerationConfig(min_length=40, eos_token_id=2, pad_token_id=1, forced_bos_token_id=0).save_pretrained(
        tmp_path / "theirs"
    )
    theirs = open_extractor(tmp_path / "theirs")
    assert (theirs.extract(MESSAGES), theirs.languages) == (expected, None)


def test_a_model_under_another_name_that_only_copies_is_refused(tmp_path):
    echoes = [Pair(probe, probe, "en") for probe in PROBES]
    recipe = toy_recipe(tiny_bart(tmp_path / "base"), epochs=150, max_statement_tokens=64)
    training = Training(recipe, echoes)
    list(training)
    training.save_model(tmp_path / "echo")
    (tmp_path / "echo" / CARD_FILE).unlink()
    with pytest.raises(ModelError, match="back unchanged"):
        open_extractor(tmp_path / "echo")


def test_a_model_saved_before_any_step_is_refused(base, tmp_path):
    Training(toy_recipe(base), TRAIN).save_model(tmp_path)
    with pytest.raises(ModelError, match="before its first training step"):
        open_extractor(tmp_path)


def test_it_stays_loaded_until_its_folder_is_trained_into_again(tmp_path):
    folder = tiny_extractor(tmp_path, epochs=1)
    first = open_extractor(folder)
    assert open_extractor(str(folder)) is first
    assert open_extractor(tiny_extractor(tmp_path, epochs=2)).revision != first.revision


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(InputError, match=tmp_path.name):
        open_extractor(tmp_path)


def test_a_folder_without_its_tokenizer_is_explained(trained, tmp_path):
    shutil.copytree(trained, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*", "sentencepiece*"))
    with pytest.raises(ModelError, match="no tokenizer files"):
        open_extractor(tmp_path / "bare")


def test_only_text_encoder_decoders_are_seq2seq(base, tmp_path):
    assert is_seq2seq(base)
    for config in (GPT2Config(), WhisperConfig()):
        config.save_pretrained(tmp_path)
        assert not is_seq2seq(tmp_path)
