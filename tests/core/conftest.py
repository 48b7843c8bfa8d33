import pytest

from counterscope.core.jobs import control
from counterscope.core.jobs.control import Piece
from counterscope.core.jobs.kinds import KINDS, Kind
from tests.core.jobs import note


@pytest.fixture
def submit(project, monkeypatch):
    def submit(count=1, run=note, *, size=1, models=None, queue="cpu"):
        monkeypatch.setitem(KINDS, "test", Kind(run, queue, "reply,replies"))
        pieces = [Piece({"n": n}, size, model) for n, model in enumerate(models or [""] * count)]
        return control.submit("test", "Counting", project=project, pieces=pieces)

    return submit
