import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.conftest import LEASES
from tests.services import PATIENCE, wait_for

LEASE = int(LEASES["COUNTERSCOPE_TASK_LEASE"])


@pytest.mark.parametrize("tasks", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_32_racing_clients_give_every_task_exactly_its_overlap(lab, tasks):
    team = lab.team(f"race-{tasks}", tasks, 32)
    start, over = threading.Barrier(32, timeout=PATIENCE), threading.Event()

    def counted():
        return sum(answers for (answers,) in team.rows("answers", "annotator_task"))

    def race(number, person):
        """Four walk away from their first task, and four answer it once the others have filled the round."""
        chance = random.Random(number)
        start.wait()
        held = person.take()
        start.wait()
        if number < 8:
            over.wait()
            return person.answer(held) if number < 4 else None
        while held or not over.is_set():
            luck = chance.random()
            if not held:
                over.wait(1)
            elif luck < 0.05:
                person.skip(held)
            elif luck < 0.15:  # a double click
                twin = twins.submit(person.answer, held)
                person.answer(held)
                twin.result()
            else:
                time.sleep(LEASE * chance.uniform(0.9, 1.5) * (luck > 0.9))  # about when the lease runs out
                person.answer(held)
            held = person.take()
        return None

    with ThreadPoolExecutor(32) as twins, ThreadPoolExecutor(32) as pool:
        racers = pool.map(race, range(32), team.people)
        try:
            while (so_far := counted()) < 3 * tasks:
                wait_for(lambda: counted() > so_far, "the round to fill", every=0.5)
        finally:
            over.set()
            list(racers)

    states = team.check()
    assert team.rows("answers, free", "annotator_task") == [(3, 0)] * tasks
    assert states["answered"] == 3 * tasks and not states["open"]
    assert states["surplus"] >= 4 and states["expired"] >= 4
    assert len(team.saved) == states["answered"] + states["surplus"]
    print(f"{tasks} tasks: {dict(states)}")
