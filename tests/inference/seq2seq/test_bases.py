import pytest

from counterscope.errors import InputError
from counterscope.inference.engine import ModelError
from counterscope.inference.seq2seq.bases import refuse_untuned
from counterscope.inference.seq2seq.card import CARD_FILE, Card
from counterscope.inference.seq2seq.recipe import Recipe


@pytest.mark.parametrize(
    "name",
    [
        "facebook/mbart-large-50",
        "Facebook/MBART-large-50-many-to-many-mmt",
        "facebook/bart-large-cnn",
        "google/flan-t5-small",
        "google/mt5-base",
        "t5-small",
    ],
)
def test_a_published_base_is_refused_with_what_to_do(name):
    with pytest.raises(ModelError, match=r"has not been trained.*few-shot"):
        refuse_untuned(name)


@pytest.mark.parametrize(
    "name", ["lab/mbart-large-50-sbic", "lab/t5-small", "meta-llama/Llama-3.1-8B-Instruct"]
)
def test_other_names_pass(name):
    refuse_untuned(name)


@pytest.mark.parametrize("path", ["mbart-large-50", "hub/models--facebook--mbart-large-50/snapshots/abc"])
def test_a_downloaded_base_is_refused_unless_it_has_been_trained(tmp_path, path):
    folder = tmp_path / path
    folder.mkdir(parents=True)
    with pytest.raises(ModelError, match="has not been trained"):
        refuse_untuned(folder)
    Card("base", "abc", Recipe(), {"en": 10}, steps=3).write(folder)
    refuse_untuned(folder)


@pytest.mark.parametrize("content", ["{", "[]", "{}"])
def test_a_damaged_card_is_explained(tmp_path, content):
    (tmp_path / CARD_FILE).write_text(content)
    with pytest.raises(InputError, match="is damaged"):
        refuse_untuned(tmp_path)
