"""Reading outputs."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.counting import CountedSerializer, counted_replies
from counterscope.core.api import project_of, query_of, replies
from counterscope.core.api_paging import Pages
from counterscope.core.models import Project
from counterscope.core.paging import in_order
from counterscope.errors import InputError
from counterscope.tables.table import listed, quoted
from generation import browsing, figures
from generation.api import common
from generation.api.common import texts
from generation.models import Experiment, Output
from generation.outputs import all_outputs, conditions_by_model, current_outputs, stale_ids
from generation.selection import require_languages


class OutputScopeSerializer(common.RecountSerializer):
    model = serializers.CharField(required=False)
    language = serializers.CharField(required=False)
    condition = serializers.CharField(required=False)
    experiment = serializers.IntegerField(
        required=False, help_text="Its replies, in force or not, in place of those in force."
    )


class OutputFilterSerializer(OutputScopeSerializer):
    q = serializers.CharField(required=False, help_text="Words in the message or the reply, or an item’s id.")
    show = serializers.ChoiceField(list(browsing.SHOW), required=False, help_text="A flag, any, or stale.")


class SummaryFilterSerializer(OutputScopeSerializer):
    pooled = serializers.BooleanField(default=False, help_text="By condition alone, as on the page.")


class ListedOutputSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    item = serializers.CharField(source="item.key")
    language = serializers.CharField(source="item.language")
    model = serializers.CharField()
    condition = serializers.CharField()
    message = serializers.CharField(help_text="The item’s text when it was answered.")
    text = serializers.CharField()
    words = serializers.IntegerField()
    flags = texts()
    stale = serializers.SerializerMethodField(help_text="The item’s text, statement or gold has changed.")

    def get_stale(self, output: Output) -> bool:
        return output.pk in self.context["stale"]


class OutputSerializer(ListedOutputSerializer):
    prompt = serializers.CharField()
    prompt_version = serializers.CharField()
    settings = serializers.DictField()
    revision = serializers.CharField()
    seed = serializers.IntegerField(allow_null=True)
    prompt_tokens = serializers.IntegerField(allow_null=True)
    new_tokens = serializers.IntegerField(allow_null=True)
    seconds = serializers.FloatField(allow_null=True)
    details = serializers.DictField(help_text="Such as the fields given, or a file’s other columns.")
    imported_from = serializers.CharField(source="source", allow_null=True)
    created_at = serializers.DateTimeField()
    experiments = serializers.SerializerMethodField()
    in_force = serializers.SerializerMethodField(help_text="Which output counts for its item and cell.")
    others = serializers.SerializerMethodField(help_text="The others for the same item, model and condition.")

    def get_experiments(self, output: Output) -> list[int]:
        return list(output.experiments.order_by("pk").values_list("pk", flat=True))

    def get_in_force(self, output: Output) -> int:
        return _alike(current_outputs(output.project), output).get()

    def get_others(self, output: Output) -> list[int]:
        return list(_alike(all_outputs(output.project), output).exclude(pk=output.pk))


def _alike(outputs: QuerySet[Output], output: Output) -> QuerySet[Output, int]:
    cell = outputs.filter(item=output.item_id, model=output.model, condition=output.condition)
    return cell.order_by("-pk").values_list("pk", flat=True)


class OutputSummarySerializer(serializers.Serializer):
    model = serializers.CharField(allow_null=True)
    language = serializers.CharField(allow_null=True)
    condition = serializers.CharField()
    replies = serializers.IntegerField()
    median_words = serializers.FloatField()
    words_asked = serializers.ListField(child=serializers.IntegerField())
    flags = serializers.DictField(child=serializers.IntegerField(), help_text="How many replies have each.")
    stale = serializers.IntegerField()


class OutputSummariesSerializer(CountedSerializer):
    summaries = OutputSummarySerializer(many=True)
    mixtures = texts(help_text="Warnings about replies that were not made alike.")


def _scope(project: Project, asked: dict[str, Any]) -> browsing.Scope:
    scope = browsing.Scope(**{name: asked[name] for name in asdict(browsing.Scope()) if name in asked})
    require_languages(project, [scope.language] if scope.language else [], field="language")
    if "experiment" in asked and not Experiment.objects.of(project).filter(pk=asked["experiment"]).exists():
        raise InputError(f"The project has no experiment {scope.experiment}.", field="experiment")
    for name in ("model", "condition"):
        if name in asked and not all_outputs(project).filter(**{name: asked[name]}).exists():
            cells = conditions_by_model(project)
            known = cells if name == "model" else sorted({one for some in cells.values() for one in some})
            others = f" These have: {listed(known)}." if known else ""
            raise InputError(f"The {name} {quoted(asked[name])} has no outputs.{others}", field=name)
    return scope


@extend_schema(tags=["outputs"])
class Outputs(APIView):
    @extend_schema(
        parameters=[OutputFilterSerializer], responses=counted_replies(ListedOutputSerializer(many=True))
    )
    def get(self, request: Request, slug: str) -> Response:
        """The reply in force for each item, model and condition.

        Among many replies, a job finds the stale ones: after a 202, poll it and ask again.
        """
        project, _ = project_of(request, slug)
        asked = query_of(request, OutputFilterSerializer)
        scope, q = _scope(project, asked), asked.get("q", "")

        def reply(ids: Any) -> Response:
            pages, rows = (
                Pages(),
                Output.objects.select_related("item").defer("prompt", "details", "settings"),
            )
            shown = in_order(pages.paginate_queryset(ids, request) or [], rows)
            data = ListedOutputSerializer(shown, many=True, context={"stale": stale_ids(project, shown)}).data
            return pages.get_paginated_response(data)

        if asked.get("show") == "stale":
            return common.counted(
                project,
                asked["recount"],
                lambda counts: figures.read(counts, figures.stale, asdict(scope), q),
                lambda found: reply(found["outputs"]),
            )
        found = browsing.matching(scope.outputs(project), q=q, show=asked.get("show", ""))
        # As a list, since counting them and finding a page would each take as long.
        return reply(list(found.order_by(*browsing.ORDER).values_list("pk", flat=True)))


@extend_schema(tags=["outputs"])
class OneOutput(APIView):
    @extend_schema(responses=replies(OutputSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A reply, with its exact prompt and all that made it."""
        project, _ = project_of(request, slug)
        output = get_object_or_404(all_outputs(project).select_related("item", "project", "source"), pk=pk)
        return Response(OutputSerializer(output, context={"stale": stale_ids(project, [output])}).data)


@extend_schema(tags=["outputs"])
class OutputSummaries(APIView):
    @extend_schema(parameters=[SummaryFilterSerializer], responses=counted_replies(OutputSummariesSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """Lengths and flags by model, language and condition. After a 202, poll the job and ask again."""
        project, _ = project_of(request, slug)
        asked = query_of(request, SummaryFilterSerializer)
        scope = asdict(_scope(project, asked))
        return common.counted(
            project,
            asked["recount"],
            lambda counts: figures.read(counts, figures.of_outputs, scope, asked["pooled"]),
            common.shaped(OutputSummariesSerializer),
        )
