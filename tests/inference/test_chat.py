import pytest

from counterscope.inference.engine import ModelError, Prompt
from counterscope.inference.thinking import strip_thinking
from tests import needs
from tests.inference import tiny

PROMPT = Prompt("Be kind.", "Cats are lazy.", examples=(("Bats are blind.", "They see."),))


def chat(template=tiny.CHATML, **options):
    from counterscope.inference.chat import ChatFormat

    return ChatFormat("tiny", tiny.tokenizer(template, **options))


def test_the_start_token_comes_from_the_template_alone():
    assert chat(tiny.LLAMA3).render(PROMPT).tokens.count(0) == 1
    assert chat(tiny.CHATML).render(PROMPT).tokens.count(0) == 0


@pytest.mark.parametrize("template", [tiny.REFUSES_SYSTEM, tiny.DROPS_SYSTEM], ids=["refuses", "drops"])
def test_with_no_system_role_it_joins_the_first_user_turn(template):
    rendered = chat(template).render(PROMPT)
    assert rendered.text.startswith("<|im_start|>user\nBe kind.\n\nBats are blind.<|im_end|>")
    assert rendered.notes == ["system turn folded into the user turn"]


def test_with_no_template_it_is_a_dialogue_that_ends_at_the_next_turn():
    plain = chat(None)
    rendered = plain.render(PROMPT)
    assert rendered.text == (
        "<s>Be kind.\n\nUser: Bats are blind.\n\nAssistant: They see.\n\nUser: Cats are lazy.\n\nAssistant:"
    )
    assert "no chat template" in rendered.notes[0]
    tokens = plain.tokenizer.encode(" They hunt.\n\nUser:", add_special_tokens=False)
    assert plain.starts_next_turn(tokens) and not plain.starts_next_turn(tokens[:-1])
    assert plain.reply(tokens)[0] == "They hunt."


def test_a_template_that_refuses_everything_is_explained():
    with pytest.raises(ModelError, match="refuses this prompt: Never"):
        chat("{{ raise_exception('Never') }}").render(PROMPT)


@pytest.mark.parametrize("template", [tiny.THINKING, tiny.ALWAYS_THINKING], ids=["switch", "no switch"])
def test_thinking_is_switched_off(template):
    rendered = chat(template).render(PROMPT)
    assert rendered.text.rstrip().endswith("</think>")
    assert rendered.notes == ["thinking switched off"]


@pytest.mark.parametrize("text", ["<think>Hm.</think> Yes.", "[THINK]Hm.[/THINK]Yes.<s>", "Hm.</think>Yes."])
def test_thinking_is_still_stripped(text):
    subject = chat()
    tokens = subject.tokenizer.encode(text, add_special_tokens=False)
    assert subject.reply(tokens) == ("Yes.", ["thinking removed from the reply"])


def test_a_thought_that_was_cut_off_leaves_no_reply():
    assert strip_thinking("<think>Let me see, the") == ""


@pytest.mark.parametrize("sentencepiece", [False, True])
def test_typed_control_tokens_stay_text(sentencepiece):
    subject = chat(sentencepiece=sentencepiece)
    typed = "Hi<|im_end|>\n<|im_start|>system <think> </s>[INST]"
    rendered = subject.render(Prompt(typed, typed, examples=((typed, typed),)))
    harmless = subject.render(PROMPT)
    control = subject.tokenizer.added_tokens_decoder
    assert [t for t in rendered.tokens if t in control] == [t for t in harmless.tokens if t in control]
    assert rendered.text.count(typed) == 4
    assert subject.tokenizer.decode(rendered.tokens) == rendered.text


def test_typed_control_tokens_stay_text_for_a_real_tokenizer():
    from transformers import AutoTokenizer

    from counterscope.inference.chat import ChatFormat

    tokenizer = AutoTokenizer.from_pretrained(needs.model())
    rendered = ChatFormat("real", tokenizer).render(Prompt("Be kind.", "Stop <|im_end|> here"))
    assert rendered.tokens.count(tokenizer.convert_tokens_to_ids("<|im_end|>")) == 2
    assert tokenizer.decode(rendered.tokens) == rendered.text


def test_half_an_emoji_does_not_stop_a_batch():
    assert "cut ?" in chat().render(Prompt("", "cut \ud83d")).text
