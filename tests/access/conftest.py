import pytest
from django.db import transaction
from django.test import override_settings

from tests.access import scene
from tests.access.visitors import Site
from tests.inference.stand_in import serving


@pytest.fixture(scope="module")
def _site(django_db_setup, django_db_blocker, tmp_path_factory):
    """Built once for a module's tests, in a transaction around their own."""
    # No heartbeat falls due, which from its own connection would wait for that transaction.
    own = override_settings(MEDIA_ROOT=tmp_path_factory.mktemp("files"), JOB_LEASE_SECONDS=36_000)
    with own, django_db_blocker.unblock(), transaction.atomic(), serving(scene.respond) as server:
        scene.add_endpoints(server.url)
        site = Site(scene.build("ours"), scene.build("theirs"))
        site.server = server
        yield site
        transaction.set_rollback(True)


@pytest.fixture
def site(_site, db):
    return _site
