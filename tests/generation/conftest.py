import pytest

from generation.models import Endpoint
from tests.inference.stand_in import completion, serving


@pytest.fixture
def server(db):
    """The endpoint `lab`, on loopback, for tests that script or count a model's replies."""
    with serving(lambda request: completion("Not so.")) as server:
        Endpoint.objects.create(name="lab", url=server.url, model="served", api_key="sk-very-secret")
        yield server
