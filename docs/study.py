"""A whole study through the API, from a file of messages to a release.

    COUNTERSCOPE_TOKEN=… python docs/study.py http://127.0.0.1:8000 items.csv replies.csv FOLDER

Its raters answer at random, from accounts that it creates, so run it on a site that is for trying things.
"""

import os
import random
import secrets
import sys
import time
from pathlib import Path

import httpx

site, items, replies, folder = sys.argv[1], *map(Path, sys.argv[2:5])
chance = random.Random(0)


def caller(token=None):
    """A function that sends a request, waits for its job if it starts one, and returns the result."""
    headers = {"Authorization": f"Token {token}"} if token else {}
    client = httpx.Client(base_url=f"{site}/api/v1/", headers=headers, timeout=60)

    def call(method, path, **options):
        reply = client.request(method, path, **options)
        if reply.is_error:
            sys.exit(f"{method} {path}: {reply.json()['detail']}")
        if reply.status_code != 202:
            return reply.json() if reply.headers.get("Content-Type") == "application/json" else reply.content
        while (job := call("GET", site + reply.headers["Location"]))["active"]:
            time.sleep(0.2)
        if job["state"] != "done":
            sys.exit(f"{job['title']}: {job['error'] or job['state']}")
        return job["result"]

    return call


def invite(name, *roles):
    link = lead("POST", f"{project}/invitations/", json={"roles": {role: [] for role in roles}})
    account = {"username": f"{slug}-{name}", "password": secrets.token_urlsafe()}
    return caller(caller()("POST", f"links/{link['secret']}/accept/", json=account)["token"])


def any_value(question):
    value = chance.choice([option["value"] for option in question["options"]] or question["points"])
    return [value] if question["type"] == "multi" else value


def answer_all(rater, round_id):
    questions = rater("GET", f"{project}/rounds/{round_id}/schema/")["questions"]
    while task := rater("POST", f"rounds/{round_id}/next/"):
        positions, values = [reply["position"] for reply in task["candidates"]], {}
        for question in questions:
            if question["type"] == "pick":
                values[question["name"]] = chance.choice(positions)
            elif question["each_candidate"]:
                values[question["name"]] = {position: any_value(question) for position in positions}
            elif all(values.get(parent) in answers for parent, answers in question["when"].items()):
                values[question["name"]] = any_value(question)
        rater("PUT", f"assignments/{task['id']}/answer/", json={"values": values})


# The project, its items and its people
lead = caller(os.environ["COUNTERSCOPE_TOKEN"])
slug = lead("POST", "projects/", json={"name": f"Trial {secrets.token_hex(3)}", "schema": "stereotypes"})[
    "slug"
]
project = f"projects/{slug}"
print(lead("POST", f"{project}/items/import/", files={"file": items.open("rb")})["summary"])
raters = [invite(f"simulated-{number}", "annotator", "evaluator") for number in (1, 2)]
adjudicator = invite("simulated-3", "adjudicator")

# Labels. A decision can bring up the questions that depend on it, so read the queue until it is empty.
main = lead("POST", f"{project}/rounds/", json={"name": "main", "overlap": 2})["id"]
for rater in raters:
    answer_all(rater, main)
while waiting := adjudicator("GET", f"{project}/adjudication/")["results"]:
    for case in waiting:
        given = [answer["values"].get(case["question"]) for answer in case["answers"]]
        decision = {"value": next(filter(None, given)), "version": case["version"]}
        adjudicator("PUT", f"{project}/adjudication/{case['task']}/{case['question']}/", json=decision)
lead("POST", f"{project}/rounds/{main}/agreement/")
for result in lead("GET", f"{project}/rounds/{main}/agreement/")["results"]:
    print(f"α of {result['question']} in {result['language']}: {result['alpha']}")
folder.mkdir(parents=True, exist_ok=True)
(folder / "gold.csv").write_bytes(lead("GET", f"{project}/exports/gold/", params={"format": "csv"}))

# Replies, rated blind. To generate them instead, POST {"models": [...]} to experiments/.
lead("POST", f"{project}/outputs/import/", files={"file": replies.open("rb")}, data={"model": "imported"})
study = lead("POST", f"{project}/studies/", json={"name": "blind", "overlap": 2})["id"]
for rater in raters:
    answer_all(rater, study)
tests = lead("POST", f"{project}/comparisons/")["results"]
print(f"{sum((test['p_adjusted'] or 1) < 0.05 for test in tests)} of {len(tests)} contrasts are significant.")
lead("POST", f"{project}/report/")
(folder / "report.html").write_bytes(lead("GET", f"{project}/report/download/html/"))

# The data set
about = {"name": "v1", "licence": "CC-BY-4.0", "description": "A trial, with random labels."}
release = lead("POST", f"{project}/releases/", json=about)["release"]
(folder / "release.zip").write_bytes(lead("GET", f"{project}/releases/{release}/download/"))
print(f"The project is {site}/p/{slug}/, and its files are in {folder}.")
