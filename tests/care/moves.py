"""What people do on the labelling page, with the test client."""

import csv
import io
import re

from django.test import Client

from tests import team

ANSWER = {f"q:{name}": value for name, value in team.NO.items()}
GROUPS = ("MIGRANTS", "WOMEN")


def add_groups(project, each=2):
    for at, target in enumerate(GROUPS):
        team.add_items(project, each, start=at * each, target=target)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def task_url(page):
    return re.search(r'id="answer"[^>]* action="([^"]+)"', page)[1]


def send(client, page, **more):
    """Answer the page's task as htmx does, and return what takes its place."""
    hidden = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))
    reply = client.post(task_url(page), hidden | ANSWER | more, HTTP_HX_REQUEST="true")
    assert reply.status_code == 200, reply.text
    return reply.text


def rows_of(download):
    return list(csv.DictReader(io.StringIO(download.content.decode("utf-8-sig"))))
