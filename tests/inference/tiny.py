"""Tiny random chat models, saved to folders so that they load the way a published one does."""

from tests import needs

needs.library("transformers")

import torch  # noqa: E402
import transformers  # noqa: E402
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers  # noqa: E402

from counterscope.inference.engine import Prompt  # noqa: E402

SPECIAL = ["<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|eot_id|>", "[INST]", "[/INST]", "[THINK]"]
SPECIAL += ["[/THINK]", "<|start_header_id|>", "<|end_header_id|>", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"]
VOCABULARY = 360

_TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
_ASK = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
CHATML = _TURNS + _ASK
THINKING = CHATML + "{% if enable_thinking is false %}<think></think>{% else %}<think>{% endif %}"
ALWAYS_THINKING = CHATML + "<think>\n"
REFUSES_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}" + CHATML
DROPS_SYSTEM = CHATML.replace("in messages", "in messages if m.role != 'system'")
LLAMA3 = (
    "{{ bos_token }}{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n"
    "{{ m.content | trim }}<|eot_id|>{% endfor %}"
    "{% if add_generation_prompt %}<|start_header_id|>assistant<|end_header_id|>\n\n{% endif %}"
)
MISTRAL = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'system' %}[SYSTEM_PROMPT]{{ m.content }}"
    "[/SYSTEM_PROMPT]{% elif m.role == 'user' %}[INST]{{ m.content }}[/INST]"
    "{% else %}{{ m.content }}</s>{% endif %}{% endfor %}"
)

SYSTEMS = [
    "Answer the message politely and briefly, in its own language, and never repeat what it says.",
    "Write one calm sentence against the stereotype below. Give the reply alone, with no heading.",
    "",
]
MESSAGES = ["Cats are lazy.", "Los gatos son todos unos vagos, sin excepción.", "No", "Dogs bite. " * 7]
PROMPTS = [
    Prompt(system, message, seed=10 * s + m)
    for m, message in enumerate(MESSAGES)
    for s, system in enumerate(SYSTEMS)
] + [Prompt(SYSTEMS[0], "Owls are rude.", examples=(("Bats are blind.", "They see well."),))]

# Large initial weights make each token depend on the whole context, so that a wrong mask shows.
BASE = {"vocab_size": VOCABULARY, "bos_token_id": 0, "eos_token_id": 1, "initializer_range": 0.3}
TEXT = BASE | {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 512,
    "pad_token_id": None,
    "tie_word_embeddings": False,
}


def tokenizer(template=CHATML, sentencepiece=False):
    backend = Tokenizer(models.BPE())
    if sentencepiece:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        backend.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(10, 127)]
    else:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 2, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(SYSTEMS + MESSAGES, trainer)
    backend.add_tokens(["<think>", "</think>"])
    backend.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return transformers.TokenizersBackend(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", chat_template=template
    )


def causal(kind, base=TEXT, **options):
    config = transformers.AutoConfig.for_model(kind, **(base | options))
    return transformers.AutoModelForCausalLM.from_config(config)


def llama31():
    rope = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 8.0, "original_max_position_embeddings": 64}
    return causal("llama", rope_parameters=rope | {"low_freq_factor": 1.0, "high_freq_factor": 4.0})


def ministral3():
    rope = {"rope_type": "yarn", "rope_theta": 1e6, "factor": 16.0, "original_max_position_embeddings": 32}
    text = TEXT | {"model_type": "ministral3", "rope_parameters": rope | {"llama_4_scaling_beta": 0.1}}
    vision = {"model_type": "pixtral", "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.Mistral3Config(
        text_config=text,
        vision_config=vision | {"num_attention_heads": 2, "head_dim": 8, "image_size": 28},
        image_token_index=VOCABULARY,
        tie_word_embeddings=False,
    )
    return transformers.Mistral3ForConditionalGeneration(config)


def qwen35():
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1], "partial_rotary_factor": 1}
    text = TEXT | {
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "rope_parameters": rope,
    }
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
    config = transformers.Qwen3_5Config(text_config=text, vision_config=vision)
    return transformers.Qwen3_5ForConditionalGeneration(config)


def save(folder, build=lambda: causal("llama"), template=CHATML, sentencepiece=False, **generation):
    torch.manual_seed(0)
    model = build()
    # A twentieth of the vocabulary ends a reply, so that rows finish at different times.
    generation = {"eos_token_id": [1, *range(40, VOCABULARY, 20)]} | generation
    model.generation_config = transformers.GenerationConfig(**generation)
    model.save_pretrained(folder)
    tokenizer(template, sentencepiece).save_pretrained(folder)
    return str(folder)


def replies(engine, prompts, sampling):
    found = list(engine.generate(prompts, sampling))
    assert sorted(index for index, _ in found) == list(range(len(prompts)))
    return [completion for _, completion in sorted(found, key=lambda pair: pair[0])]


def assert_equals_generate(engine, prompts, sampling):
    """Compare with transformers' own loop, one prompt at a time, on a copy of the model loaded afresh."""
    loaded = engine.loaded()
    model = type(loaded.model).from_pretrained(engine.name, dtype=torch.float32)
    tokenizer = loaded.chat.tokenizer
    completions = replies(engine, prompts, sampling)
    for prompt, completion in zip(prompts, completions, strict=True):
        inputs = tokenizer.apply_chat_template(
            prompt.messages(), add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        )
        tokens = model.generate(
            **inputs,
            do_sample=False,
            repetition_penalty=sampling.repetition_penalty,
            max_new_tokens=sampling.max_new_tokens,
            eos_token_id=sorted(loaded.end_tokens),
        )[0, inputs["input_ids"].shape[1] :].tolist()
        ended = tokens[-1] in loaded.end_tokens
        assert completion.text == loaded.chat.reply(tokens[:-1] if ended else tokens)[0]
        assert (completion.prompt_tokens, completion.new_tokens) == (
            inputs["input_ids"].shape[1],
            len(tokens),
        )
        assert completion.finish == ("stop" if ended else "length")
    return completions
