"""Clients of the API, in this process."""

from rest_framework.test import APIClient

from counterscope.core import accounts

STUDY = "/api/v1/projects/study"


class Caller(APIClient):
    default_format = "json"

    def __init__(self, user=None, token=None):
        token = accounts.new_token(user, "test") if user else token
        super().__init__(headers={"Authorization": f"Token {token}"} if token else {})

    def read(self, url, **query):
        response = self.get(url, query)
        assert response.status_code == 200, response.content
        return response.json()

    def walk(self, url, link="next", **query):
        """Each page's results."""
        pages = [self.read(url, **query)]
        while pages[-1][link]:
            pages.append(self.get(pages[-1][link]).json())
        return [page["results"] for page in pages]


def fault(response):
    return response.status_code, response.json()["field"]
