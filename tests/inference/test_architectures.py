import json

import pytest
import yaml

from counterscope.inference.engine import Sampling
from counterscope.inference.loading import open_engine
from tests import needs
from tests.inference import tiny

GREEDY = Sampling(temperature=0, repetition_penalty=1.3, max_new_tokens=24)
PRESETS = yaml.safe_load((needs.ROOT / "fixtures" / "models.yaml").read_text())
BUILT_LIKE = {
    "mistralai/Ministral-3-8B-Instruct-2512": {"build": tiny.ministral3, "template": tiny.MISTRAL},
    "meta-llama/Llama-3.1-8B-Instruct": {"build": tiny.llama31, "template": tiny.LLAMA3},
    "utter-project/EuroLLM-9B-Instruct": {"sentencepiece": True},
    "BSC-LT/salamandra-7b-instruct": {"template": "{{ bos_token }}" + tiny.CHATML, "sentencepiece": True},
    "swap-uniba/LLaMAntino-3-ANITA-8B-Inst-DPO-ITA": {"template": tiny.LLAMA3},
}
# Each with whether the shared prompt is reused. The windows are shorter than the prompts.
OTHERS = {
    "qwen3.5": (tiny.qwen35, False),
    "qwen2": (lambda: tiny.causal("qwen2"), True),
    "mistral, sliding": (lambda: tiny.causal("mistral", sliding_window=12), True),
    "gemma3, partly sliding": (
        lambda: tiny.causal(
            "gemma3_text", sliding_window=12, layer_types=["sliding_attention", "full_attention"]
        ),
        True,
    ),
    "lfm2, convolutions": (lambda: tiny.causal("lfm2", layer_types=["conv", "full_attention"]), False),
    "gpt2": (lambda: tiny.causal("gpt2", tiny.BASE, n_embd=32, n_layer=2, n_head=4), True),
    "bloom": (lambda: tiny.causal("bloom", tiny.BASE, hidden_size=32, n_layer=2, n_head=4), False),
    "mamba": (lambda: tiny.causal("mamba", tiny.BASE, hidden_size=16, num_hidden_layers=1), False),
}


def test_the_presets_make_the_papers_eleven_cells():
    assert all(set(preset) == {"name", "label", "languages", "note", "trial"} for preset in PRESETS)
    papers = [preset for preset in PRESETS if not preset["trial"]]
    assert {preset["name"] for preset in papers} == set(BUILT_LIKE)
    assert sum(len(preset["languages"]) or 3 for preset in papers) == 11


@pytest.mark.parametrize("name", BUILT_LIKE)
def test_a_preset_gives_in_a_batch_what_generate_gives_alone(name, tmp_path):
    engine = open_engine(tiny.save(tmp_path, **BUILT_LIKE[name]))
    completions = tiny.assert_equals_generate(engine, tiny.PROMPTS, GREEDY)
    assert engine.loaded().shares_prompts
    assert len({completion.new_tokens for completion in completions}) > 2


@pytest.mark.parametrize("name", OTHERS)
def test_other_kinds_of_cache_give_what_generate_gives(name, tmp_path):
    build, shares_prompts = OTHERS[name]
    engine = open_engine(tiny.save(tmp_path, build, tiny.THINKING))
    tiny.assert_equals_generate(engine, tiny.PROMPTS, GREEDY)
    assert engine.loaded().shares_prompts == shares_prompts


def test_ministrals_fp8_weights_are_expanded(tmp_path):
    import torch
    from safetensors.torch import load_file, save_file

    tiny.save(tmp_path, tiny.ministral3, tiny.MISTRAL)
    weights = load_file(tmp_path / "model.safetensors")
    expected = {}
    for key in [key for key in weights if "language_model" in key and key.endswith("proj.weight")]:
        scale = weights[key].abs().max() / 448
        weights[key] = (weights[key] / scale).to(torch.float8_e4m3fn)
        weights[f"{key}_scale_inv"] = scale
        weights[key.replace("weight", "activation_scale")] = torch.tensor(1.0)
        expected[key.partition("layers.")[2]] = weights[key].float() * scale
    save_file(weights, tmp_path / "fp8", metadata={"format": "pt"})
    (tmp_path / "fp8").replace(tmp_path / "model.safetensors")
    config = json.loads((tmp_path / "config.json").read_text())
    config["quantization_config"] = {
        "quant_method": "fp8",
        "activation_scheme": "static",
        "weight_block_size": None,
        "modules_to_not_convert": ["model.vision_tower", "model.multi_modal_projector", "lm_head"],
    }
    (tmp_path / "config.json").write_text(json.dumps(config))

    engine = open_engine(str(tmp_path))

    layers = engine.loaded().model.model.language_model.layers
    assert len(expected) == 14
    for key, weight in expected.items():
        torch.testing.assert_close(layers.get_parameter(key).data, weight)
    assert "FP8 weights dequantised" in tiny.replies(engine, tiny.PROMPTS, GREEDY)[0].details["notes"]
