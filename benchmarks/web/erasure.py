"""A long audit log, and labelling while another project is erased: python -m benchmarks.web.erasure"""

import time

from benchmarks.web import bench

EVENTS = 1_000_000
SECOND_PROJECT = f"""
import django
django.setup()
from django.db import connection
from annotator import rounds
from tests import team
project = team.new_project("other")
team.add_items(project, 20_000)
team.member(project, "lead", "lead", "annotator")
with connection.cursor() as cursor:
    cursor.execute(
        "INSERT INTO core_event (project_id, topic, actor, text, at) WITH RECURSIVE counting(n) AS "
        "(SELECT 1 UNION ALL SELECT n + 1 FROM counting WHERE n < {EVENTS}) "
        f"SELECT {{project.pk}}, CASE WHEN n < 100 THEN 'exports' ELSE 'adjudications' END, "
        "'user-' || (n % 20), 'A simulated entry', '2026-01-01 00:00:00' FROM counting"
    )
    cursor.execute("ANALYZE core_event")
print(rounds.open_round(project, "main").pk)
"""
LOG_PAGES = {
    "The first page": "",
    "Half-way down": f"?before={EVENTS // 2}",
    "A rare topic": "?topic=exports",
    "A person and a rare topic": "?topic=exports&actor=user-3",
}


def main():
    parser = bench.options(__doc__)
    parser.add_argument("--items", type=int, default=20_000, help="in the project that is erased")
    given = parser.parse_args()
    given.keep = None  # a run erases the campaign
    with bench.serving(given.items, given) as site:
        round_id = int(bench.python(site, "-c", SECOND_PROJECT))
        [client] = bench.sign_in(site, ["lead"])
        for name, query in LOG_PAGES.items():
            turns = [(client.floor(), client.request(f"/p/other/audit/{query}")[0]) for _ in range(30)]
            floor, page = map(bench.median, zip(*turns, strict=True))
            print(f"Log of {EVENTS:,}. {name}: {page:.0f} ms, {page / floor:.1f}× the floor")

        client._read(client.request(f"/label/{round_id}/")[1])
        quiet, busy, began = [client.loop() for _ in range(100)], [], time.perf_counter()
        erasing = site.spawn("delete_project", "big", "--name", "big", "--erase-now")
        while erasing.poll() is None:
            busy.append(client.loop())
            time.sleep(0.2)
        if erasing.returncode:
            raise RuntimeError(site.log)
        print(f"Erased {given.items:,} items in {time.perf_counter() - began:.0f} s")
        for name, loops in {"before": quiet, "meanwhile": busy}.items():
            figures = (
                f"median {bench.median(loops):.0f}, p95 {bench.p95(loops):.0f}, worst {1000 * max(loops):.0f}"
            )
            print(f"The loop {name}, in ms: {figures}")


if __name__ == "__main__":
    main()
