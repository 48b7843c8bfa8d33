"""Annotators on real connections, half on the page and half on the API, and a check of what they saved."""

import json
import re
import secrets
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.services import PATIENCE, wait_for

CSRF = "x" * 32
VALUES = {"hs_implicit": "NO", "stereotype": "NO"}


class Refused(Exception):
    def __init__(self, reply):
        super().__init__(f"{reply.status_code}: {reply.text[:500]}")
        self.reply = reply


class Person:
    """`saved` maps each assignment whose answer was acknowledged to that answer's own comment."""

    def __init__(self, url, round, headers):
        self.round, self.saved, self.mark = round, {}, secrets.token_hex(4)
        self.http = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=PATIENCE)

    def call(self, method, path, **content):
        reply = self.http.request(method, path, **content)
        if not reply.is_success:
            raise Refused(reply)
        return reply

    def answer(self, held):
        """Sending it again sends the same."""
        comment = f"Answer {held}, {self.mark}"
        self.send(held, comment)
        self.saved[held] = comment


class OnTheApi(Person):
    def __init__(self, url, round, token, session):
        super().__init__(url, round, {"Authorization": f"Token {token}"})

    def take(self):
        """An assignment's id, or None."""
        reply = self.call("POST", f"/api/v1/rounds/{self.round}/next/")
        return reply.json()["id"] if reply.status_code == 200 else None

    def send(self, held, comment):
        self.call("PUT", f"/api/v1/assignments/{held}/answer/", json={"values": VALUES, "comment": comment})

    def skip(self, held):
        self.call("POST", f"/api/v1/assignments/{held}/skip/", json={})


class OnThePage(Person):
    def __init__(self, url, round, token, session):
        cookies = f"sessionid={session}; csrftoken={CSRF}"
        super().__init__(url, round, {"Cookie": cookies, "X-CSRFToken": CSRF, "HX-Request": "true"})

    def take(self):
        address = self.call("GET", f"/label/{self.round}/").headers["HX-Push-Url"]
        found = re.fullmatch(rf"/label/{self.round}/(\d+)/", address)
        return found and int(found[1])

    def send(self, held, comment):
        form = {f"q:{name}": value for name, value in VALUES.items()} | {"comment": comment, "revision": 0}
        self.call("POST", f"/label/{self.round}/{held}/", data=form)

    def skip(self, held):
        self.call("POST", f"/label/{self.round}/{held}/", data={"action": "skip"})


class Team:
    def __init__(self, lab, round, people):
        self.lab, self.round, self.failures = lab, round, Counter()
        kinds = (OnThePage, OnTheApi)
        self.people = [kinds[n % 2](lab.site.url, round, **one) for n, one in enumerate(people)]
        self._working = []

    @property
    def saved(self):
        return {held: comment for person in self.people for held, comment in person.saved.copy().items()}

    @contextmanager
    def labelling(self, pause=0.05):
        """Everyone labels while the block runs. A request that fails in an outage is sent again."""
        over = threading.Event()

        def work(person):
            held = None
            while not over.wait(pause):
                try:
                    if held := held or person.take():
                        person.answer(held)
                        held = None
                except (httpx.TransportError, Refused) as error:
                    status = error.reply.status_code if isinstance(error, Refused) else type(error).__name__
                    if isinstance(error, Refused) and status not in (503, 507):
                        raise
                    self.failures[status] += 1
                    time.sleep(0.2)

        with ThreadPoolExecutor(len(self.people)) as pool:
            self._working = [pool.submit(work, person) for person in self.people]
            try:
                yield
            finally:
                over.set()
        for each in self._working:
            each.result()

    def wait_for_answers(self):
        """Until everyone has had one more answer acknowledged."""
        before = [len(person.saved) for person in self.people]

        def moved_on():
            for each in self._working:
                assert not each.done(), each.exception()
            return all(len(person.saved) > had for person, had in zip(self.people, before, strict=True))

        wait_for(moved_on, "an answer from everyone")

    def rows(self, columns, table):
        return self.lab.query(f"SELECT {columns} FROM {table} WHERE round_id = {self.round}")

    def check(self):
        """Each acknowledged answer is stored once, and every task's counts, votes and gold agree with it."""
        stored = self.rows("id, task_id, rater_id, state, slot, comment", "annotator_assignment")
        history = defaultdict(list)
        revisions = "annotator_revision r JOIN annotator_assignment a ON a.id = assignment_id AND NOT skipped"
        for held, comment, values in self.rows('a.id, r.comment, CAST(r."values" AS text)', revisions):
            history[held].append((comment, json.loads(values)))
        answers = {pk: comment for pk, _, _, state, _, comment in stored if state in ("answered", "surplus")}
        assert self.saved.items() <= answers.items()
        assert history == {pk: [(comment, VALUES)] for pk, comment in answers.items()}

        counted = [(task, rater) for _, task, rater, state, _, _ in stored if state == "answered"]
        assert len(set(counted)) == len(counted)
        votes = self.rows(
            "task_id, rater_id, question", "annotator_vote JOIN annotator_task t ON t.id = task_id"
        )
        assert sorted(votes) == sorted((*pair, question) for pair in counted for question in VALUES)

        given, taken = (
            Counter(task for task, _ in counted),
            Counter(row[1] for row in stored if row[4] is not None),
        )
        tasks = self.rows("id, answers, free", "annotator_task")
        assert tasks == [(pk, given[pk], 3 - taken[pk]) for pk, _, _ in tasks]
        assert {pk for (pk,) in self.rows("task_id", "annotator_gold")} == {
            pk for pk in given if given[pk] == 3
        }
        return Counter(row[3] for row in stored)
