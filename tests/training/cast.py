"""Known items, and people who answer through the API."""

from rest_framework.test import APIClient

from annotator.training import known
from tests import team


def add_known(project, use, count=1, values=team.NO, language="en", schema=None, target="", **more):
    """Their texts are “check 0 in en”, and so on."""
    version = known.schema_named(project, schema)
    texts = [{"text": f"{use} {n} in {language}{target}", "target": target} for n in range(count)]
    return known.add(
        project, [known.draft(version, use, values, language=language, fields=one, **more) for one in texts]
    )


class Caller:
    def __init__(self, project, name, *roles, languages=()):
        self.user, self.client = team.member(project, name, *roles, languages=languages), APIClient()
        self.client.force_authenticate(self.user)

    def ask(self, method, path, **body):
        return getattr(self.client, method)(
            f"/api/v1/{path}", body, **{} if method == "get" else {"format": "json"}
        )

    def next(self, round):
        return self.ask("post", f"rounds/{round.pk}/next/")

    def put(self, held, values):
        return self.ask("put", f"assignments/{held['id']}/answer/", values=values)

    def work(self, round, values=team.NO):
        """Answer until nothing is left, and return the replies. `values` may be a function of the task."""
        saved = []
        while (reply := self.next(round)).status_code == 200:
            saved.append(self.put(reply.json(), values(reply.json()) if callable(values) else values).json())
            assert saved[-1]["counted"], saved[-1]
        assert reply.status_code == 204, reply.text
        return saved


def texts(tasks):
    return [one["item"]["text"] for one in tasks]
