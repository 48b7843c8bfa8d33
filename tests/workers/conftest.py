import pytest

from tests import services


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.inference import tiny

    # Its tokens are about a letter each, so real prompts need a long context.
    folder = tmp_path_factory.mktemp("model")
    return tiny.save(folder, lambda: tiny.causal("llama", max_position_embeddings=4096))


@pytest.fixture
def database_url():
    with services.postgres() as url:
        yield url
