"""Changing an item after its import: by a worker, or by the gold of a round that edits items."""

from collections.abc import Sequence

from annotator import gold
from annotator.gold_rule import Source
from annotator.models import Item, ItemChange, Round, Task
from counterscope.core.digests import fingerprint, folded


def twin_key(text: str) -> str:
    return fingerprint(folded(text))


def change_item(item: Item, field: str, new: str, cause: str) -> None:
    """Set a field inside a transaction, and keep what it was. A new text makes earlier gold stale."""
    old = getattr(item, field)
    if old == new:
        return
    ItemChange.objects.create(item=item, field=field, old=old, new=new, cause=cause)
    setattr(item, field, new)
    if field != "text":
        item.save(update_fields=[field])
        return
    original = item.original_text or old
    item.original_text = "" if original == new else original
    item.twin_key = twin_key(new)
    item.save(update_fields=["text", "original_text", "twin_key"])
    labelled = Task.objects.filter(item=item, round__kind=Round.Kind.MAIN).order_by("pk")
    for task in labelled.select_related("item", "round__schema").select_for_update(of=["self"], no_key=True):
        gold.settle(task.round, [task])


def settle_and_apply(round: Round, tasks: Sequence[Task]) -> None:
    """Settle locked tasks, and where the schema edits items, write the outcome to them."""
    rows = gold.settle(round, tasks)
    schema = round.schema.parsed
    if not round.makes_gold or not schema.edits_items:
        return
    for task in tasks:
        if Task.objects.filter(item=task.item_id, round__kind=round.kind, round__gt=round.pk).exists():
            continue  # a later round has the say
        task.item.refresh_from_db()  # what came with the task's lock is from before the wait for it
        outcome = {row.question: row for row in rows if row.task_id == task.pk}
        fields, cause = dict(task.snapshot), f"Outcome of the round “{round.name}”"
        if settled := bool(outcome) and all(row.source != Source.PENDING for row in outcome.values()):
            for name, row in outcome.items():
                question = schema[name]
                # An answer has lost the text's outer spaces and CRs, which alone is no rewrite.
                if question.edits and row.value and row.value.split() != fields[question.edits].split():
                    fields[question.edits] = row.value
                fields |= {o.clears: "" for o in question.options if o.clears and o.value == row.value}
        for field, value in fields.items():
            # What came from elsewhere since gives way only to a text that validators have settled on.
            if (settled and value) or not _replaced_elsewhere(task, field, cause):
                change_item(task.item, field, value, cause)


def _replaced_elsewhere(task: Task, field: str, own_cause: str) -> bool:
    if getattr(task.item, field) == task.snapshot[field]:
        return False
    last = task.item.changes.filter(field=field).order_by("pk").last()
    return last is not None and last.cause != own_cause
