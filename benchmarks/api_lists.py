"""The API's lists and figures in a large campaign: python -m benchmarks.api_lists

"First" is an address's first request. Where that answers 202, the rest are timed once its count is in.
"""

import time

import httpx

from benchmarks.web import bench

TURNS = 5
SHOWN = ("flagged", "undecided", "unanswered", "conflicting")
FILTERS = [
    *("", "after={middle}", "before={end}", "page_size=1000", "language=it&after={middle}", "round=1"),
    *("label=stereotype=NO", "label=stereotype=YES_IMPLICIT", "q=nowhere", "key=nowhere"),
    *(f"show={state}" for state in SHOWN),
]
PATHS = [
    *(f"items/?{query}".removesuffix("?") for query in FILTERS),
    *("items/{middle}/", "members/", "rounds/1/", "rounds/1/progress/", "rounds/1/people/", "standing/"),
    *("adjudication/", "adjudication/overview/", "adjudication/decisions/", "jobs/", "audit/"),
]


def timed(client, path):
    began = time.perf_counter()
    reply = client.get(path).raise_for_status()
    return time.perf_counter() - began, reply


def main():
    parser = bench.options(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="in the campaign")
    given = parser.parse_args()
    with bench.serving(given.items, given, workers=True) as site:
        token = site.command_json("add_member", "big", "lead", "--role", "lead")["token"]
        address, headers = f"{site.url}/api/v1/projects/big/", {"Authorization": f"Token {token}"}
        client = httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False)
        print("| Address | First | Median |\n|---|---|---|")
        for path in (path.format(middle=given.items // 2, end=given.items + 1) for path in PATHS):
            first, reply = timed(client, path)
            while reply.status_code == 202:
                if reply.json()["state"] == "failed":
                    raise RuntimeError(reply.text)
                time.sleep(0.5)
                reply = timed(client, path)[1]
            times = [timed(client, path)[0] for _ in range(TURNS if first < 1 else 1)]
            print(f"| `{path}` | {1000 * first:,.0f} ms | {bench.median(times):,.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
