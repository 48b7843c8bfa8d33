"""Browsing items."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotator import answer_tables, gold, item_history, items, projects
from annotator.diffs import word_diff
from annotator.forms import ItemFilter
from annotator.models import Item, Round
from counterscope.core.access import Request, project_view
from counterscope.core.models import Project


@project_view()
def item_list(request: Request, project: Project) -> HttpResponse:
    form = ItemFilter(project, request.GET)
    found = (
        items.search(project, **form.cleaned_data) if form.is_valid() else Item.objects.none().order_by("pk")
    )
    page = Paginator(found, 40).get_page(request.GET.get("page"))
    outcomes, schema = gold.gold_of(project, page), projects.labelling_schema(project).parsed

    def labels(item: Item) -> list[tuple[str, str, str]]:
        return [
            (name, row.source, schema[name].wording_of(row.value))
            for name, row in outcomes[item.pk].rows.items()
            if row.source and name in schema.names
        ]

    context = {
        "form": form,
        "page": page,
        "rows": [(item, labels(item)) for item in page],
        "filtered": any(value for name, value in request.GET.items() if name != "page"),
        "job": project.jobs.filter(kind="import").order_by("pk").last(),
    }
    return render(request, "annotator/items.html", context)


@project_view()
def item_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    all_items = Item.objects.of(project)
    item = get_object_or_404(all_items, pk=pk)
    tasks = item.tasks.filter(round__in=Round.objects.of(project).exclude(kind=Round.Kind.STUDY))
    tasks = tasks.select_related("round__schema").prefetch_related(
        "assignments__rater", "gold__decision__rater"
    )
    others = all_items.exclude(pk=pk)
    context = {
        "item": item,
        "extra": sorted(item.extra.items()),
        "rewrite": item.original_text and word_diff(item.original_text, item.text),
        "translations": others.filter(parallel_id=item.parallel_id)[:20] if item.parallel_id else [],
        "twins": others.filter(language=item.language, twin_key=item.twin_key)[:20],
        "tables": [answer_tables.named_table(task) for task in tasks.order_by("-round")],
        "history": item_history.history(item),
    }
    return render(request, "annotator/item.html", context)
