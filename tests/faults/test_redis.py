import time

from tests import services
from tests.services import Site, wait_for

# A worker that keeps waking itself, and whose work is to wait for as long as a file is there.
WORKER = """
import time
from django.conf import settings
from counterscope.core import home
from counterscope.core.jobs import broker, runner

def drain(self):
    (settings.HOME / "working").touch()
    while (settings.HOME / "working").exists():
        time.sleep(0.01)

home.prepare()
runner.Runner.drain = drain
with runner.repeating(lambda: broker.wake("cpu", 2), 0.2):
    broker.consume("cpu")
"""


def test_a_worker_listens_again_however_often_redis_dies_during_its_work(tmp_path):
    with services.redis_server() as redis:
        site, working = Site(tmp_path, {"REDIS_URL": redis.url}), tmp_path / "working"
        site.spawn("shell", "--no-imports", "--command", WORKER)
        try:
            for pause in (0, 1, 0, 1):
                for _ in range(3):
                    wait_for(working.exists, "the worker to be woken")
                    working.unlink()
                wait_for(working.exists, "the worker to be woken")
                redis.kill()
                working.unlink()
                time.sleep(pause)
                redis.start()
            wait_for(working.exists, "the worker to be woken")
        finally:
            site.close()
