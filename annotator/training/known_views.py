"""The lead's pages of items with a known answer."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.edits import twin_key
from annotator.models import Item, KnownItem, SchemaVersion
from annotator.training import check_results, courses, forms, from_file, from_gold, known, posing
from annotator.training.feedback import wording
from annotator.training.marking import lines
from annotator.values import Values
from counterscope.core import paging
from counterscope.core.access import Request, project_view
from counterscope.core.formats import counted
from counterscope.core.forms import errors_on
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.reading import read_table

PAGE = 25


def number(text: str) -> int:
    """0, which is no row's id, for anything but a number."""
    return int(text) if text.isdecimal() and len(text) < 15 else 0


def _in_words(schema: SchemaVersion, values: Values) -> list[str]:
    return [
        f"{line.question.name}{f' {line.reply}' if line.reply else ''}: "
        + wording(line.question, line.right, "en")
        for line in lines(schema.parsed, KnownItem(values=values), {})
    ]


@project_view()
def overview(request: Request, project: Project) -> HttpResponse:
    use = use if (use := request.GET.get("use", "")) in KnownItem.Use.values else ""
    page = Paginator(known.listed(project, use), PAGE).get_page(paging.page_number(request.GET))
    figures = check_results.by_known_item(list(page))
    context = {
        "trainings": courses.training_rounds(project).prefetch_related("gated"),
        "schemas": known.schemas(project),
        "uses": KnownItem.Use.choices,
        "use": use,
        "page": page,
        "rows": [(one, _in_words(one.schema, one.values), figures.get(one.pk)) for one in page],
    }
    return render(request, "training/overview.html", context)


@project_view()
def new(request: Request, project: Project) -> HttpResponse:
    schema, item = known.schema_named(project, request.GET.get("schema")), None
    if "item" in request.GET:
        item = get_object_or_404(Item.objects.of(project), pk=number(request.GET["item"]))
    data, replies = request.POST or None, known.usual_replies(schema)
    subject = forms.SubjectForm(schema, item, replies, data, initial={"use": request.GET.get("use")})
    why = forms.ExplanationForm(schema, data)
    values = forms.posted_answer(schema, data, replies) if data else {}
    if all([subject.is_valid(), why.is_valid()]):
        with errors_on(subject):
            made = known.add_one(
                known.draft(schema, values=values, item=item, **subject.for_draft(), **why.cleaned_data)
            )
            messages.success(request, f"{made.get_use_display()} added.")
            return redirect("training", project.slug)
    context = {
        "schema": schema,
        "schemas": known.schemas(project),
        "item": item,
        "subject": subject,
        "why": why,
        "layout": forms.answer_layout(schema, values, replies),
    }
    return render(request, "training/known.html", context)


@project_view()
def edit(request: Request, project: Project, pk: int) -> HttpResponse:
    one = get_object_or_404(posing.in_use(project), pk=pk)
    fixed, replies = known.is_answered(one), len(one.replies)
    why = forms.ExplanationForm(one.schema, request.POST or None, initial=vars(one))
    if fixed:
        why.fields.pop("tolerance", None)
    # By the form that was sent, since someone may have answered while it was being filled in.
    sent = "answered" in request.POST
    values = forms.posted_answer(one.schema, request.POST, replies) if sent else None
    if why.is_valid():
        with errors_on(why):
            known.revise(one, values=values, **why.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("training", project.slug)
    context = {
        "known": one,
        "why": why,
        "in_words": _in_words(one.schema, one.values),
        "layout": None if fixed else forms.answer_layout(one.schema, values or one.values, replies),
    }
    return render(request, "training/known.html", context)


@require_POST
@project_view()
def retire(request: Request, project: Project, pk: int) -> HttpResponse:
    one = get_object_or_404(posing.in_use(project), pk=pk)
    known.retire(one)
    messages.success(request, f"{one.get_use_display()} retired.")
    return redirect("training", project.slug)


@project_view()
def upload(request: Request, project: Project) -> HttpResponse:
    form = forms.FileForm(project, request.POST or None, request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            table, schema = (
                read_table(given["file"], given["file"].name),
                known.schema_named(project, given["schema"]),
            )
            done = from_file.import_known(schema, table, given["use"], given["language"])
            messages.success(request, f"{done['added']:,} added, {done['unchanged']:,} unchanged.")
            return redirect("training", project.slug)
    return render(
        request, "training/upload.html", {"form": form, "schema": known.schema_named(project, None)}
    )


@project_view()
def gold(request: Request, project: Project) -> HttpResponse:
    rounds, asked = from_gold.rounds_with_gold(project), request.GET
    if not rounds:
        return render(request, "training/from_gold.html")
    wanted = number(request.POST.get("round") or asked.get("round", ""))
    round = next((one for one in rounds if one.pk == wanted), rounds[0])
    if request.method == "POST":
        if (use := request.POST.get("use", "")) not in (KnownItem.Use.TRAINING, KnownItem.Use.CHECK):
            raise Http404
        try:
            if not (chosen := [number(one) for one in request.POST.getlist("tasks")]):
                raise InputError("Tick the items to add.")
            added = from_gold.add(round, chosen, use)
            messages.success(request, f"{counted(len(added), KnownItem.Use(use).label.lower())} added.")
            return redirect("training", project.slug)
        except InputError as error:
            messages.error(request, str(error))
    language = language if (language := asked.get("language", "")) in round.languages else ""
    found, cursor = (
        from_gold.settled(round, language=language, adjudicated="adjudicated" in asked),
        paging.Cursor.of(asked),
    )
    page = paging.Stretch(cursor, list(cursor.onward(found)[: PAGE + 1]), PAGE, found.model.objects.all())
    taken = {one.twin_key: one for one in posing.in_use(project).filter(schema__name=round.schema.name)}
    rows = [
        (
            task,
            _in_words(round.schema, from_gold.values_of(task)),
            from_gold.reasons_of(task),
            taken.get(twin_key(task.text)),
        )
        for task in paging.in_order([row.task_id for row in page], from_gold.with_gold())
    ]
    context = {"rounds": rounds, "round": round, "language": language, "page": page, "rows": rows}
    return render(request, "training/from_gold.html", context)
