"""Small random models with real architectures and tokenizers, and pairs that they can learn in seconds."""

import io

from counterscope.inference.seq2seq.pairs import Pair
from counterscope.inference.seq2seq.recipe import Recipe

GROUPS = {
    "en": ["Martians", "Goblins", "Robots", "Pirates"],
    "es": ["marcianos", "duendes", "robots", "piratas"],
    "it": ["marziani", "folletti", "robot", "pirati"],
}
DAYS = {
    "en": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"],
    "es": ["lunes", "martes", "miércoles", "jueves", "viernes"],
    "it": ["lunedì", "martedì", "mercoledì", "giovedì", "venerdì"],
}
TEMPLATES = {
    "en": [
        ("On {day} the {group} slept all day again", "{group} are lazy people who never work"),
        ("Hide your wallet on {day} when {group} visit", "{group} are thieves who steal everything"),
    ],
    "es": [
        ("El {day} los {group} durmieron todo el día", "los {group} son vagos y nunca trabajan"),
        ("Esconde la cartera el {day} si vienen {group}", "los {group} son ladrones y lo roban todo"),
    ],
    "it": [
        ("Anche {day} i {group} hanno dormito sempre", "i {group} sono pigri e non lavorano mai"),
        ("Nascondi i soldi {day} se arrivano {group}", "i {group} sono ladri che rubano tutto"),
    ],
}


def toy_pairs(languages=("en", "es", "it")):
    """Forty pairs in each language, about made-up groups; translations share a `group`."""
    return [
        Pair(message.format(day=day, group=group), statement.format(group=group), language, f"{t}-{g}-{d}")
        for language in languages
        for t, (message, statement) in enumerate(TEMPLATES[language])
        for g, group in enumerate(GROUPS[language])
        for d, day in enumerate(DAYS[language])
    ]


def toy_recipe(base, **changes):
    """Enough for `tiny_mbart` to learn `toy_pairs`."""
    return Recipe(**{"base": str(base), "epochs": 30, "batch_size": 16, "learning_rate": 5e-3, **changes})


def _texts():
    return [text for pair in toy_pairs() for text in (pair.message, pair.statement)]


def _write_sentencepiece(path, **options):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_texts()),
        model_writer=model,
        vocab_size=300,
        hard_vocab_limit=False,
        character_coverage=1.0,
        required_chars="abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.,!?'",
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.getvalue())


def _save_random(config, folder):
    import torch
    from transformers import AutoModelForSeq2SeqLM

    torch.manual_seed(0)
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder


def _bart_sizes(tokenizer):
    sizes = {"vocab_size": len(tokenizer), "d_model": 48, "max_position_embeddings": 64, "init_std": 0.1}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 1, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 96}
    return sizes


def tiny_mbart(folder, **config):
    """An untrained mBART-50. Its tokenizer is a bare SentencePiece file, which transformers converts."""
    from transformers import MBart50Tokenizer, MBartConfig

    _write_sentencepiece(folder / "sentencepiece.bpe.model")
    sizes = _bart_sizes(MBart50Tokenizer.from_pretrained(folder))
    return _save_random(
        MBartConfig(**sizes, tokenizer_class="MBart50Tokenizer", decoder_start_token_id=2, **config), folder
    )


def tiny_t5(folder):
    from transformers import T5Config, T5Tokenizer

    _write_sentencepiece(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    size = len(T5Tokenizer.from_pretrained(folder))
    config = T5Config(
        vocab_size=size, d_model=48, d_kv=12, d_ff=96, num_layers=1, num_heads=4, decoder_start_token_id=0
    )
    return _save_random(config, folder)


def tiny_bart(folder):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartTokenizer

    folder.mkdir(parents=True, exist_ok=True)
    pieces = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator(_texts(), vocab_size=700, special_tokens=special, show_progress=False)
    pieces.save_model(str(folder))
    return _save_random(BartConfig(**_bart_sizes(BartTokenizer.from_pretrained(folder))), folder)


def tiny_extractor(folder, pairs=None, **changes):
    """A trained model in `folder / "extractor"`, made from a base in `folder / "base"`."""
    from counterscope.inference.seq2seq.training import Training

    training = Training(toy_recipe(tiny_mbart(folder / "base"), **changes), pairs or toy_pairs())
    for _ in training:
        pass
    training.save_model(folder / "extractor")
    return folder / "extractor"
