"""Many annotators at once, alone and beside bulk work: python -m benchmarks.web.crowd [--postgres]

Each answers every five seconds from a random start. An answer's time runs from when it was due, so a server
that falls behind cannot hide it by slowing its clients.
"""

import csv
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.web import bench
from benchmarks.web.campaign import LANGUAGES, TEXT

EVERY, FLOORS = 5, 300
# Seconds that are not timed, in which the server's threads connect to the database.
WARM_UP = 10
BEGUN = """
import django, sys
django.setup()
from annotator.models import Item
print(int(Item.objects.filter(project__slug=sys.argv[1]).exists()))
"""
WORKING = """
import django
django.setup()
from counterscope.core.models import Job
print(Job.objects.filter(kind="agreement").latest("pk").state)
"""


def main():
    parser = bench.options(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="in the campaign")
    parser.add_argument("--imported", type=int, default=300_000, help="items in the import")
    parser.add_argument("--annotators", type=int, help="default: 200 on PostgreSQL, and 50 on SQLite")
    parser.add_argument("--seconds", type=int, default=40, help="for each of the two parts")
    parser.add_argument("--whole", action="store_true", help="repeat the second part until the job ends")
    given = parser.parse_args()
    size = given.annotators or (200 if given.postgres else 50)
    with bench.serving(given.items, given, workers=True) as site, tempfile.TemporaryDirectory() as folder:
        lead, *crowd = bench.sign_in(site, ["lead", *(f"annotator-{10 + n}" for n in range(size))])
        file = items_file(Path(folder), given.imported)
        slug = f"import-{time.time_ns()}"
        site.command("create_project", slug, "--schema", "stereotypes")
        for client in crowd:
            client.open_desk()
            client.loop()
        label(crowd, WARM_UP)
        floor = bench.median([lead.floor() for _ in range(FLOORS)])
        print(f"{size} annotators, {given.items:,} items; the floor is {floor:.1f} ms.\n")
        print(
            "| Beside | Answers | Errors | Median | p95 | Longest | p95 ÷ floor "
            "|\n|---|---|---|---|---|---|---|"
        )
        report("Nothing", floor, label(crowd, given.seconds))

        importing = site.spawn("import_items", slug, file)
        # An import reads its whole file first. What annotators could feel is its writing.
        while importing.poll() is None and "0" in bench.python(site, "-c", BEGUN, slug).split():
            time.sleep(2)
        lead.request("/p/big/rounds/1/agreement/", {})
        began, state, everything = time.monotonic(), "", []
        while not state or (given.whole and state == "running"):
            times = label(crowd, given.seconds)
            everything += times
            state = bench.python(site, "-c", WORKING).strip()
            import_state = "running" if importing.poll() is None else "over"
            report(f"To {time.monotonic() - began:.0f} s: import {import_state}, job {state}", floor, times)
        if given.whole:
            report("All that bulk work", floor, everything)


def items_file(folder, size):
    with (folder / "items.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "language", "text"])
        table.writerows([n, LANGUAGES[n % 3], f"Message {n} {TEXT}"] for n in range(size))
    return folder / "items.csv"


def label(crowd, seconds):
    """Each answer's seconds, or None for an error."""
    chance, start = random.Random(0), time.perf_counter() + 1

    def work(client, offset):
        times = []
        for turn in range(seconds // EVERY):
            due = start + offset + EVERY * turn
            time.sleep(max(0, due - time.perf_counter()))
            try:
                client.loop()
                times.append(time.perf_counter() - due)
            except (OSError, RuntimeError):
                times.append(None)
        return times

    with ThreadPoolExecutor(len(crowd)) as pool:
        return [
            one for times in pool.map(work, crowd, [chance.uniform(0, EVERY) for _ in crowd]) for one in times
        ]


def report(beside, floor, times):
    good = [one for one in times if one is not None]
    figures = " | ".join(f"{one:.0f} ms" for one in (bench.median(good), bench.p95(good), 1000 * max(good)))
    print(
        f"| {beside} | {len(times):,} | {len(times) - len(good)} | {figures} | "
        f"{bench.p95(good) / floor:.1f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
