"""The labelling loop against the floor, in a small and a large campaign: python -m benchmarks.web.loop

Requests take turns between the two servers and the floor, so that all meet the same load on the machine.
"""

import re
import statistics
from collections import defaultdict
from contextlib import ExitStack
from copy import copy

import psutil

from benchmarks.web import bench

# They walk the same tasks, so that every third answer completes one and settles its gold.
TOGETHER = """
import django
django.setup()
from annotator import desks
from annotator.models import Seat
from counterscope.core.models import User
first, *others = (desks.desk_in(User.objects.get(username=f"annotator-{n}"), 1).seat for n in range(3))
seats = Seat.objects.filter(pk__in=[one.pk for one in others])
seats.update(language=first.language, position=first.position)
"""
SMALL, WARM_UP, LOOPS = 1500, 10, 120


def main():
    parser = bench.options(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="in the large campaign")
    given = parser.parse_args()
    fresh = copy(given)
    fresh.keep = None  # a run uses up the small campaign's tasks
    times = defaultdict(list)
    with ExitStack() as stack:
        sites = {
            size: stack.enter_context(bench.serving(size, how))
            for size, how in [(given.items, given), (SMALL, fresh)]
        }
        teams = {
            size: bench.sign_in(site, [f"annotator-{n}" for n in range(3)]) for size, site in sites.items()
        }
        for site in sites.values():
            bench.python(site, "-c", TOGETHER)
        weight = page_weight(teams[SMALL][0])
        for client in (client for team in teams.values() for client in team):
            client.open_desk()
        for turn in range(WARM_UP + LOOPS):
            for size, team in teams.items():
                for client in team:
                    floor, loop = client.floor(), client.loop()
                    if turn >= WARM_UP:
                        times[size, "floor"].append(floor)
                        times[size, "loop"].append(loop)
        memory = web_memory(sites[SMALL])

    print("| Items | Floor, median | Loop, median | Mean | p95 | Loop ÷ floor |\n|---|---|---|---|---|---|")
    for size in sorted(sites):
        floor, loop = bench.median(times[size, "floor"]), times[size, "loop"]
        figures = [floor, bench.median(loop), 1000 * statistics.fmean(loop), bench.p95(loop)]
        print(f"| {size:,} | {' | '.join(f'{one:.1f} ms' for one in figures)} | {figures[1] / floor:.2f} |")
    print(
        "\nLarge ÷ small: "
        f"{bench.median(times[given.items, 'loop']) / bench.median(times[SMALL, 'loop']):.2f}"
    )
    print(f"The labelling page, cold and compressed: {weight / 1000:.1f} KB")
    print(f"The web process, idle after the run: {memory / 1e6:.0f} MB resident")


def page_weight(client):
    before = client.received
    for path in set(re.findall(r'(?:src|href)="(/static/[^"]+)"', client.open_desk())):
        client.request(path)
    return client.received - before


def web_memory(site):
    """Of the process that answers requests, which is the largest that `serve` started."""
    return max(one.memory_info().rss for one in psutil.Process(site.process.pid).children(recursive=True))


if __name__ == "__main__":
    main()
