import pytest

from tests import needs
from tests.inference.seq2seq import tiny


@pytest.fixture(scope="package")
def models():
    """One thread, since more only slow models this small."""
    for name in ("torch", "transformers", "sentencepiece"):
        needs.library(name)
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def base(models, tmp_path_factory):
    return tiny.tiny_mbart(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="package")
def trained(models, tmp_path_factory):
    from counterscope.inference.seq2seq.pairs import split_pairs

    return tiny.tiny_extractor(tmp_path_factory.mktemp("trained"), split_pairs(tiny.toy_pairs())[0])
