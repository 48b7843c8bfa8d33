import pytest

from tests.inference.seq2seq import tiny
from tests.inference.seq2seq.conftest import base, models  # noqa: F401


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
