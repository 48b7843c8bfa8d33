"""Writing a release's folder."""

import json
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.utils import timezone

from annotator.agreement import formats, of_round
from annotator.models import Item
from annotator.releases import archive, card, croissant, splits
from annotator.releases.plans import REASON, Plan
from annotator.releases.tables import Tables, Tally
from counterscope.core.bulk import Tick

Summary = dict[str, Any]


def write(plan: Plan, folder: Path, tick: Tick) -> Summary:
    """Call it inside a snapshot. Returns what it wrote to release.json."""
    made_at = timezone.now().isoformat(timespec="seconds")
    dealt = splits.assign(plan.project, plan.items, plan.choices.splits, plan.seed)
    tables = Tables(plan, dealt, tick)
    paths = tables.write(folder)
    plan.screen.check()
    report = _agreement(plan)
    summary = _summary(plan, dealt, tables.tally) | {"made_at": made_at}

    def put(path: str, content: Any) -> None:
        if isinstance(content, dict):
            content = json.dumps(content, ensure_ascii=False, indent=2, allow_nan=False) + "\n"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    for path, text in plan.texts.items():
        put(path, text)
    put("agreement/report.json", report)
    put("agreement/report.html", formats.as_html(report))
    put("release.json", summary)
    put("README.md", card.text(summary, report, tables, paths))
    put("croissant.json", croissant.metadata(summary, tables.columns, paths, archive.checksums(folder)))
    return summary


def _agreement(plan: Plan) -> dict[str, Any]:
    report = of_round.report(plan.round)
    del report["disputed"]["tasks"]  # the database's ids, which mean nothing outside it
    report["project"] = plan.screen(report["project"], "the project's name")
    for part in [report, *report["results"], *report["pilots"]]:
        part["round"] = plan.screen(part["round"], "a round's name")
    report["schema"]["name"] = plan.screen(report["schema"]["name"], "the schema")
    # What the team wrote is in quotes. The rest is ours, and speaks of “the lead”, which may be a username.
    report["notes"] = [
        re.sub("“.*”", lambda own: plan.screen(own[0], REASON), one) for one in report["notes"]
    ]
    return report


def _summary(plan: Plan, dealt: splits.Splits, tally: Tally) -> Summary:
    """Whatever has an order is a list, since PostgreSQL reorders an object's keys."""
    choices, round = plan.choices, plan.round
    languages = sorted({code for _, code in tally.items})
    raters = Counter(kind for kind, _ in set().union(*tally.raters.values()))
    left_out = plan.pending if choices.pending == "leave_out" else 0
    by_split = {name: {code: tally.items[name, code] for code in languages} for name in dealt.names}
    return {
        "name": choices.name,
        "title": plan.screen(plan.project.name, "the project's name"),
        "folder": plan.screen(plan.project.slug, "the project's name") + f"-{choices.name}",
        "description": choices.description,
        "licence": choices.licence,
        "creator": choices.creator,
        "round": plan.screen(round.name, "a round's name"),
        "round_status": round.status,
        "overlap": round.overlap,
        "gold_rule": round.gold_rule,
        "schema": {"name": plan.screen(round.schema.name, "the schema"), "version": round.schema.version},
        "guidelines": sorted(tally.guidelines),
        "languages": languages,
        "items": tally.items.total(),
        "answers": tally.answers.total(),
        "raters": [
            {"kind": kind, "raters": raters[kind], "answers": tally.answers[kind]} for kind in sorted(raters)
        ],
        "splits": [
            {"name": name, "items": sum(counts.values()), "languages": counts}
            for name, counts in by_split.items()
        ],
        "splitting": dealt.facts,
        "pending_kept": plan.pending - left_out,
        "pending_left_out": left_out,
        "outside_round": Item.objects.of(plan.project).count() - tally.items.total() - left_out,
        "stale": tally.stale,
        "rewritten": tally.rewritten,
        "without_text": tally.without_text,
        "names_masked": bool(plan.screen.found) and choices.names == "mask",
        "made_with": f"Counterscope {version('counterscope')}",
    }
