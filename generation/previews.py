"""What a lead is shown of an experiment before it starts, as plain values that a job can store."""

from dataclasses import asdict
from typing import Any

from annotator.models import Item
from counterscope.core.jobs.control import submit
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Job, Project, User
from counterscope.core.paging import exceeds
from generation.models import Subject
from generation.orders import Order
from generation.plans import Design, Plan, check_design, make_plan

KIND = "preview_experiment"
# A plan reads every item, and writes the prompt of every reply.
MANY_ITEMS, MANY_PROMPTS = 500, 500
ITEMS_TO_PICK_FROM, OPENING = 300, 70


def takes_long(project: Project, design: Design) -> bool:
    items, chosen = Item.objects.filter(project=project), design.selection
    if exceeds(items, MANY_ITEMS, "language"):
        return True
    languages = len(chosen.languages or project.languages)
    bounds = [items.count(), chosen.limit, len(chosen.ids) * languages, (chosen.sample or 0) * languages]
    subjects = min(filter(None, bounds), default=0)
    return subjects * len(design.models) * len(design.conditions) > MANY_PROMPTS


def example_turns(order: Order) -> list[dict[str, str]]:
    drawn = order.template.examples_in(order.subject.item.language)
    return [
        {"item": one.item, "user": user, "assistant": assistant}
        for one, (user, assistant) in zip(drawn, order.prompt.examples, strict=True)
    ]


def preview(plan: Plan, shown_pk: int | None = None) -> dict[str, Any]:
    """The prompts are those of one item: the one with this pk if the plan has it, and else the first."""
    shown = next((one for one in plan.subjects if one.item.pk == shown_pk), plan.subjects[0])
    cells = [cell for cell in plan.cells if cell.language == shown.item.language][: len(plan.templates)]
    return {
        "digest": plan.digest,
        "items": len(plan.subjects),
        "replies": plan.replies,
        "reused": plan.reused,
        "new": plan.new,
        "sampling": asdict(plan.design.sampling),
        "models": [
            {
                "model": model,
                "languages": languages,
                "replies": sum(len(cell.orders) for cell in plan.cells if cell.model == model),
                "reused": sum(len(cell.made) for cell in plan.cells if cell.model == model),
            }
            for model, languages in plan.languages_by_model.items()
        ],
        "left_out": plan.left_out,
        "warnings": plan.warnings,
        "prompts": [
            {
                "item": shown.item.key,
                "language": cell.language,
                "model": cell.model,
                "condition": cell.template.name,
                "description": cell.template.description,
                "system": order.prompt.system,
                "examples": example_turns(order),
                "user": order.prompt.user,
                "length_of": cell.template.length_of,
                "words_asked": str(order.details.get("words_asked", "")),
                "labels_from": order.details.get("labels_from", ""),
            }
            for cell in cells
            for order in cell.orders
            if order.subject is shown
        ],
    }


def for_page(plan: Plan, shown_pk: int | None) -> dict[str, Any]:
    """With the items whose prompts can be looked at."""

    def label(one: Subject) -> str:
        return f"{one.item.key} · {one.message[:OPENING]}{'…' * (len(one.message) > OPENING)}"

    offered = [(one.item.pk, label(one)) for one in plan.subjects[:ITEMS_TO_PICK_FROM]]
    return preview(plan, shown_pk) | {"to_pick_from": offered, "shown": shown_pk}


def preview_later(
    project: Project, design: Design, by: User, shown_pk: int | None, form: dict[str, list[str]] | None = None
) -> Job:
    """The job's result is the preview. `form` is what a page needs to show its form again."""
    check_design(project, design, by)
    params = {"design": asdict(design), "shown": shown_pk, "form": form}
    return submit(KIND, "Preview an experiment", project=project, by=by, params=params)


def run_preview(work: Work) -> None:
    project, params = Project.objects.get(jobs=work.job), work.params
    plan = make_plan(project, Design.from_json(params["design"]), work.asker())
    shown = (for_page if params["form"] else preview)(plan, params["shown"])
    with work.commit() as job:
        job.result = shown
        job.save(update_fields=["result"])
