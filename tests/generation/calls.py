"""Calling a project's API as a script would."""

from rest_framework.test import APIClient

from counterscope.core import accounts
from counterscope.core.jobs.runner import Runner


def work():
    runners = [Runner("cpu"), Runner("gpu")]
    while any(runner.step() for runner in runners):
        pass


class Caller:
    """A path is within the project `study`, unless it starts with a slash."""

    def __init__(self, user):
        self.client = APIClient(HTTP_AUTHORIZATION=f"Token {accounts.new_token(user, 'a test')}")

    def send(self, method, path, status, data=None, **options):
        address = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/study/{path}"
        options = options if method == "get" else {"format": "json"} | options
        response = getattr(self.client, method)(address, data, **options)
        assert response.status_code == status, response.content
        return response.json() if "json" in response.get("Content-Type", "") else response.content

    def get(self, path, status=200, **query):
        return self.send("get", path, status, query)

    def post(self, path, status=200, **body):
        return self.send("post", path, status, body)

    def rows(self, path, **query):
        return self.get(path, **query)["results"]

    def finish(self, path, state="done", **body):
        """Starts a job, and gives it as it ended."""
        started = self.post(path, 202, **body)
        work()
        ended = self.get(f"jobs/{started['id']}/")
        assert ended["state"] == state, ended["error"]
        return started | ended

    def counted(self, path, **query):
        """A figure that a job has to count first."""
        self.get(path, 202, **query)
        work()
        return self.get(path, **query)
