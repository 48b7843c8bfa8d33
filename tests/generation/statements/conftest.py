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


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT, settings.HOME = tmp_path / "files", tmp_path / "home"


@pytest.fixture
def remote_storage(settings):
    """One with no paths on disk, like a bucket."""
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }


@pytest.fixture
def pairs_file(csv_file):
    rows = [(pair.message, pair.statement, pair.language, pair.group) for pair in tiny.toy_pairs()]
    return csv_file(("message", "statement", "language", "parallel_id"), *rows, name="pairs.csv")
