"""Every loader, given a folder that asks to run its own code or holds a pickle that would."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from counterscope.errors import InputError
from counterscope.inference import loading
from counterscope.inference.engine import Sampling
from counterscope.inference.scorers import Choice, ModelScorer
from tests import needs

for library in ("transformers", "sentence_transformers", "sentencepiece"):
    needs.library(library)

import torch  # noqa: E402
import transformers  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

from counterscope.inference.seq2seq import weights  # noqa: E402
from tests.inference import tiny  # noqa: E402
from tests.inference.seq2seq.tiny import tiny_bart  # noqa: E402

AUTO = ("Config", "Model", "ModelForCausalLM", "ModelForSeq2SeqLM", "ModelForSequenceClassification")
AUTO_MAP = {f"Auto{name}": "own.Own" for name in AUTO}


def save_encoder(folder):
    labels = dict(enumerate(("entailment", "neutral", "contradiction")))
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=tiny.VOCABULARY, id2label=labels, **sizes)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer = tiny.tokenizer()
    tokenizer.pad_token, tokenizer.cls_token, tokenizer.sep_token = "</s>", "<s>", "</s>"
    tokenizer.save_pretrained(folder)


def load_seq2seq(folder):
    """As training and extraction both do."""
    weights.revision_of(folder)
    return weights.load_model(folder, weights.load_codec(folder, folder), torch.device("cpu"), torch.float32)


def load_nli(folder):
    """A random model gets the obvious pair wrong, which is looked at only once all is loaded."""
    try:
        ModelScorer(Choice("nli", folder))
    except InputError as error:
        if "contradict" not in str(error):
            raise


LOADERS = {
    "chat": (tiny.save, loading.open_engine),
    "seq2seq": (tiny_bart, load_seq2seq),
    "bertscore": (save_encoder, lambda folder: ModelScorer(Choice("bertscore", folder, 1))),
    "cosine": (save_encoder, lambda folder: ModelScorer(Choice("cosine", folder))),
    "nli": (save_encoder, load_nli),
}
each_loader = pytest.mark.parametrize("kind", LOADERS)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folders = {}
    for save in {save for save, _ in LOADERS.values()}:
        save(folders.setdefault(save, tmp_path_factory.mktemp("saved")))
    return folders


@pytest.fixture
def folder(saved, kind, tmp_path, monkeypatch):
    """A sound model, beside code that leaves a mark if it is ever imported."""
    monkeypatch.setenv("COUNTERSCOPE_DEVICE", "cpu")
    folder = shutil.copytree(saved[LOADERS[kind][0]], tmp_path / "model")
    (folder / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (folder / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Own: ...\n")
    yield folder
    loading.unload()
    assert not (tmp_path / "ran").exists()


def load(kind, folder):
    return LOADERS[kind][1](str(folder))


def edit(path, **changes):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


class Marks:
    """Unpickling it leaves the mark."""

    def __init__(self, folder):
        self.mark = folder.parent / "ran"

    def __reduce__(self):
        return Path.touch, (self.mark,)


@each_loader
def test_a_model_that_needs_its_own_code_is_refused(kind, folder):
    edit(folder / "config.json", model_type="own", auto_map=AUTO_MAP)
    with pytest.raises(InputError, match="needs to run its own Python code"):
        load(kind, folder)


@each_loader
def test_a_known_model_that_offers_its_own_code_loads_without_it(kind, folder):
    edit(folder / "config.json", auto_map=AUTO_MAP)
    edit(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Own", "own.Own"]})
    trusting = {"trust_remote_code": True}
    edit(
        folder / "sentence_bert_config.json",
        model_args=trusting,
        tokenizer_args=trusting,
        config_args=trusting,
    )
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    write_modules(folder, modules)
    load(kind, folder)


def write_modules(folder, modules):
    """The files that only sentence-transformers reads."""
    edit(folder / "1_Pooling" / "config.json", word_embedding_dimension=8, pooling_mode_mean_tokens=True)
    listed = [
        {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{name}"}
        for n, (path, name) in enumerate(modules)
    ]
    (folder / "modules.json").write_text(json.dumps(listed))


@each_loader
def test_a_kernel_that_the_config_names_is_not_fetched(kind, folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    edit(folder / "config.json", attn_implementation="own/kernel")
    load(kind, folder)


@each_loader
def test_a_torch_file_may_hold_nothing_but_tensors(kind, folder):
    tensors = load_file(folder / "model.safetensors")
    torch.save(tensors | {"extra": Marks(folder)}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="hold more than tensors"):
        load(kind, folder)


@pytest.mark.parametrize("kind", ["cosine"])
def test_an_embedding_models_further_layers_run_nothing_either(kind, folder, monkeypatch):
    write_modules(folder, [("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Dense", "Dense")])
    edit(folder / "2_Dense" / "config.json", in_features=8, out_features=2, bias=False)
    torch.save({"linear.weight": Marks(folder)}, folder / "2_Dense" / "pytorch_model.bin")
    with pytest.raises(InputError, match="hold more than tensors"):
        load(kind, folder)
    torch.save({"linear.weight": torch.ones(2, 8)}, folder / "2_Dense" / "pytorch_model.bin")
    load(kind, folder)
    monkeypatch.syspath_prepend(folder)
    edit(folder / "2_Dense" / "config.json", activation_function="own.Own")
    with suppress(InputError):  # refused or ignored; the fixture looks for the mark
        load(kind, folder)


@pytest.mark.parametrize("kind", ["chat"])
def test_a_models_chat_template_is_sandboxed(kind, folder):
    mark = str(folder.parent / "ran")
    template = "{{ cycler.__init__.__globals__.__builtins__.open(" + repr(mark) + ", 'w') }}"
    (folder / "chat_template.jinja").write_text(template + tiny.CHATML)
    with pytest.raises(InputError, match="unsafe"):
        list(load(kind, folder).generate(tiny.PROMPTS[:1], Sampling(max_new_tokens=1)))


@each_loader
def test_a_hub_model_cannot_name_a_folder_as_its_base(kind, folder, monkeypatch):
    cache, commit = folder.parent / "hub", "a" * 40
    published = shutil.copytree(folder, cache / "models--me--mine" / "snapshots" / commit)
    (cache / "models--me--mine" / "refs").mkdir()
    (cache / "models--me--mine" / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    load(kind, "me/mine")
    loading.unload()
    edit(published / "adapter_config.json", base_model_name_or_path=str(folder))
    with pytest.raises(InputError, match="is an adapter for another model"):
        load(kind, "me/mine")
