"""The messages that a study can use, the sample drawn from them, and the counts of both."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from annotator.models import Item, ItemChange
from annotator.sampling import sample_items
from counterscope.core.bulk import batches
from counterscope.core.models import Project
from evaluation.blinding import as_shown
from evaluation.models import Study
from evaluation.subsets import subset_of
from generation.exchanges import Exchange, exchanges_of
from generation.models import Output
from generation.outputs import all_outputs, current_outputs, stale_ids

REPEATED = "The same text as another item"


@dataclass(frozen=True)
class Pool:
    """`sets` has each usable item's outputs by condition, and `left_out` counts by reason and language."""

    sets: dict[Item, dict[str, Output]]
    left_out: dict[str, Counter[str]]
    exchanges: dict[int, Exchange]

    def reference(self, item: Item) -> str:
        return self.exchanges[item.pk].reference or item.reference

    def shown(self, item: Item, message: str) -> dict[str, str]:
        """What the replies answered, where that is not the item's own fields. `message` is the schema's."""
        exchange = self.exchanges[item.pk]
        fields = {} if exchange == Exchange(item.text) else exchange.shown
        # An item may have several statements, of which a counterstatement answers one.
        answered = (output.details.get("statement") for output in self.sets[item].values())
        fields["implied_statement"] = next(filter(None, answered), item.implied_statement)
        return fields if message == "text" else fields | {"text": fields[message], "context": ""}


def pool_of(
    project: Project,
    model: str,
    conditions: Sequence[str],
    reference: bool,
    languages: Sequence[str] = (),
    message: str = "text",
) -> Pool:
    """The items with a reply in every condition, none of them stale, so that conditions stay paired."""
    outputs = current_outputs(project).filter(model=model, condition__in=conditions)
    items = Item.objects.of(project)
    if languages:
        outputs, items = outputs.filter(item__language__in=languages), items.filter(language__in=languages)
    found = list(outputs.defer("prompt", "settings", "details"))
    stale = stale_ids(project, found)
    by_item: dict[int, dict[str, Output]] = defaultdict(dict)
    for output in found:
        by_item[output.item_id][output.condition] = output
    answered = [item for ids in batches(by_item) for item in items.filter(pk__in=ids)]
    pool = Pool({}, defaultdict(Counter), exchanges_of(project, answered))

    def lack(item: Item, replies: dict[str, Output]) -> str:
        if not replies:
            return "No reply from this model in these conditions"
        if missing := [name for name in conditions if name not in replies]:
            return f"No reply in {', '.join(missing)}"
        if any(output.pk in stale for output in replies.values()):
            return "A reply is stale: the text, statement or gold has changed since"
        if not as_shown(getattr(item, message)) and message != "text":
            return "No implied statement to show"
        return "No reference" if reference and not as_shown(pool.reference(item)) else ""

    for item in items.order_by("pk").iterator():
        if reason := lack(item, replies := by_item.get(item.pk, {})):
            pool.left_out[reason][item.language] += 1
        else:
            pool.sets[item] = replies
    return pool


def drawable(study: Study, items: Sequence[Item]) -> list[Item]:
    """Those that had what the study shows when it opened. When an imported one opened is not known."""
    round, project = study.round, study.round.project
    conditions = set(study.conditions) - {Study.REFERENCE}
    needed = {round.schema.parsed.message, *["reference"] * (Study.REFERENCE in study.conditions)} - {"text"}
    if not study.imported_from:
        made = all_outputs(project).filter(
            model=study.model, condition__in=conditions, created_at__lte=round.created_at
        )
        whole = made.values("item").annotate(n=Count("condition", distinct=True)).filter(n=len(conditions))
        filled = ItemChange.objects.filter(
            item__project=project, field__in=needed, old="", created_at__gt=round.created_at
        )
        ready = set(whole.values_list("item", flat=True)) - set(filled.values_list("item", flat=True))
        items = [item for item in items if item.pk in ready]
    if "reference" in needed:
        exchanges = exchanges_of(project, items)
        items = [item for item in items if as_shown(exchanges[item.pk].reference or item.reference)]
    return [item for item in items if all(as_shown(getattr(item, name)) for name in needed - {"reference"})]


def draw(project: Project, pool: Pool, size: int, seed: int) -> tuple[list[Item], dict[str, Any]]:
    """The sample, and its counts beside the pool's. Of items with the same text, the pool counts one."""
    subsets = subset_of(project, pool.sets)
    items = sample_items(pool.sets, size, seed, across=lambda item: subsets[item.pk] or "")
    distinct = list({(item.language, item.twin_key): item for item in [*pool.sets, *items]}.values())
    repeated = Counter(item.language for item in pool.sets) - Counter(item.language for item in distinct)

    def counts(some: Sequence[Item], language: str) -> dict[str, Any]:
        some = [item for item in some if item.language == language]
        return {
            "messages": len(some),
            "target": dict(Counter(item.target for item in some)),
            "subset": dict(Counter(subsets[item.pk] or "" for item in some)),
        }

    languages = sorted({item.language for item in items})
    keys = [{item.parallel_id for item in items if item.language == code} - {""} for code in languages]
    left_out = pool.left_out | ({REPEATED: repeated} if repeated else {})
    return items, {
        "asked": size,
        "shared": len(set.intersection(*keys)) if len(languages) > 1 else None,
        "languages": [
            {"language": code, "sample": counts(items, code), "pool": counts(distinct, code)}
            for code in languages
        ],
        "left_out": [{"reason": reason, "items": dict(left_out[reason])} for reason in sorted(left_out)],
    }
