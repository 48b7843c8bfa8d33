"""Each of the lead's pages against the floor, in a large campaign: python -m benchmarks.web.pages

Requests take turns with the floor, so that both meet the same load on the machine. Each page is timed once
its stored counts are in. "First" is its first request, and "Counted" how long the jobs then took.
"""

import re
import time
from collections import defaultdict

from benchmarks.web import bench

TURNS, LIMIT = 15, 25
SHOWN = ("flagged", "commented", "skipped", "undecided", "short", "conflicting", "unanswered", "no_statement")
FILTERS = [
    *("", "page=last", "after={middle}", "language=it", "target=Group+3", "round=1", "round=1&page=last"),
    *("label=stereotype=NO", "label=stereotype=YES_IMPLICIT", "label=traits=MORAL_CRIMINAL_THREAT&page=last"),
    *(f"show={state}" for state in SHOWN),
    *("show=commented&page=last", "show=undecided&page=last", "language=es&target=Group+2&show=unanswered"),
]
IN_PROJECT = [
    "",
    *(f"items/?{query}".removesuffix("?") for query in FILTERS),
    *("items/{middle}/", "items/upload/", "people/", "people/?page=21", "people/2/"),
    *("guidelines/", "guidelines/edit/"),
    *("rounds/", "rounds/1/", "rounds/1/?page=last", "rounds/1/agreement/"),
    *("rounds/new/pilot/", "rounds/new/main/", "rounds/upload/"),
    *("adjudication/", "adjudication/1/scope/", "adjudication/next/?after={middle}"),
    *("statements/", "statements/extracted/", "statements/changes/", "statements/extractors/new/"),
    *("experiments/", "experiments/new/", "experiments/conditions/", "experiments/try/"),
    *("outputs/", "outputs/import/", "metrics/", "judges/", "studies/", "report/"),
    *("exports/", "jobs/", "audit/", "delete/"),
]
# A job's box, or the note on stored counts, while it waits for the job.
POLLING = re.compile(r'hx-get="(/p/big/jobs/\d+/)"')


def paths(items):
    return ["/", *(f"/p/big/{path}".format(middle=items // 2 + 1) for path in IN_PROJECT)]


def main():
    parser = bench.options(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="in the campaign")
    parser.add_argument("--only", default="", metavar="PATTERN", help="time only the addresses that match")
    given = parser.parse_args()
    times, rows = defaultdict(list), []
    with bench.serving(given.items, given, workers=True) as site:
        (lead,) = bench.sign_in(site, ["lead"])
        for path in filter(re.compile(given.only).search, paths(given.items)):
            if path.endswith(("agreement/", "report/")):
                compute(lead, path)
            first, page = lead.request(path)
            if 'class="error"' in page:
                raise RuntimeError(f"{path} refused its filters.")
            counted = wait_for_jobs(lead, page)
            lead.request(path)
            for _ in range(TURNS):
                times[path, "floor"].append(lead.floor())
                # A page that has a count made again is timed too, but no page beside that job.
                seconds, page = lead.request(path, htmx="/next/" in path)
                times[path, "page"].append(seconds)
                wait_for_jobs(lead, page)
            floor, median = (bench.median(times[path, which]) for which in ("floor", "page"))
            rows.append((path, median / floor))
            if len(rows) == 1:
                print("| Page | First | Counted | Median | Floor | Page ÷ floor |\n|---|---|---|---|---|---|")
            figures = f"{1000 * first:.0f} ms | {f'{counted:.1f} s' if counted else '–'} | {median:.1f} ms"
            print(f"| `{path}` | {figures} | {floor:.1f} ms | {median / floor:.1f} |", flush=True)
    over = [path for path, ratio in rows if ratio > LIMIT]
    print("\nThe slowest: {} at {:.1f} times the floor.".format(*max(rows, key=lambda row: row[1])))
    print(f"Over {LIMIT} times: {', '.join(over) or 'none'}.")


def compute(lead, path):
    """Have the report made, unless an earlier run left one."""
    if "not been computed yet" in lead.request(path)[1]:
        print(f"{path} took {wait_for_jobs(lead, lead.request(path, {})[1]):.0f} s to compute.", flush=True)


def wait_for_jobs(lead, page):
    """The seconds until the jobs that this page watches have ended."""
    began, watched = time.perf_counter(), POLLING.findall(page)
    for job in watched:
        while POLLING.search(box := lead.request(job)[1]):
            time.sleep(0.2)
        if 'class="tag done"' not in box:
            raise RuntimeError(f"{job} did not succeed:\n{box}")
    return time.perf_counter() - began if watched else 0


if __name__ == "__main__":
    main()
