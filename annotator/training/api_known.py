"""Items with a known answer, in the API."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.fields import LanguageField
from annotator.models import KnownItem, Task
from annotator.training import check_results, from_file, from_gold, known, posing
from annotator.values import Values
from counterscope.core import paging
from counterscope.core.api import body_of, project_of, query_of, replies
from counterscope.core.api_paging import Pages, Place, Stretches
from counterscope.tables.reading import read_table

Use = KnownItem.Use


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=paging.END, **options)


def schema_field() -> serializers.CharField:
    return serializers.CharField(required=False, help_text="Its name. By default, the one that labels items.")


def _optional_text() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True)


class KnownItemSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    use = serializers.ChoiceField(Use.values)
    schema = serializers.CharField(source="schema.name")
    item = serializers.IntegerField(source="item_id", allow_null=True, help_text="The one it is a copy of.")
    language = serializers.CharField()
    shown = serializers.DictField(
        child=serializers.CharField(allow_blank=True), help_text="As an item's fields."
    )
    replies = serializers.ListField(child=serializers.CharField())
    values = serializers.DictField()
    tolerance = serializers.IntegerField()
    explanation = serializers.CharField(allow_blank=True)
    answers = serializers.IntegerField(help_text="How often it has been answered.")
    percent = serializers.IntegerField(allow_null=True, help_text="Of its questions, how many rightly.")


class KnownAnswerSerializer(serializers.Serializer):
    values = serializers.DictField(required=False, help_text="A question that is left out is not marked.")
    explanation = _optional_text()
    tolerance = serializers.IntegerField(
        required=False, min_value=0, max_value=known.MOST_TOLERANCE, help_text="How far off a scale may be."
    )


class NewKnownItemSerializer(KnownAnswerSerializer):
    use = serializers.ChoiceField(Use.values)
    schema = schema_field()
    values = serializers.DictField(help_text="A question that is left out is not marked.")
    item = serializers.CharField(required=False, help_text="An item's id in your file, in place of a text.")
    language = LanguageField(required=False)
    text = serializers.CharField(required=False)
    context = _optional_text()  # type: ignore[assignment]
    target = _optional_text()
    implied_statement = _optional_text()
    reference = _optional_text()
    replies = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=known.MOST_REPLIES
    )


class KnownFilter(serializers.Serializer):
    use = serializers.ChoiceField(Use.values, required=False)


class KnownFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    schema = schema_field()
    use = serializers.ChoiceField(
        Use.values, default=Use.TRAINING.value, help_text="For rows that name none."
    )
    language = LanguageField(required=False, help_text="For rows that name none.")


class KnownAddedSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class SettledFilter(Place):
    round = id_field(help_text="A main or validation round.")
    language = LanguageField(required=False)
    adjudicated = serializers.BooleanField(required=False, help_text="Only those with a decision.")


class SettledTaskSerializer(serializers.Serializer):
    task = serializers.IntegerField(source="pk")
    item = serializers.CharField(source="key")
    language = serializers.CharField()
    text = serializers.CharField()
    values = serializers.SerializerMethodField()
    reasons = serializers.SerializerMethodField()

    def get_values(self, task: Task) -> Values:
        return from_gold.values_of(task)

    def get_reasons(self, task: Task) -> str:
        return from_gold.reasons_of(task)


class FromGoldSerializer(serializers.Serializer):
    round = id_field()
    tasks = serializers.ListField(child=id_field(), min_length=1, max_length=known.MOST)
    use = serializers.ChoiceField(Use.values)


def _shown(found: list[KnownItem]) -> Any:
    figures = check_results.by_known_item(found)
    for one in found:
        vars(one).update(zip(("answers", "percent"), figures.get(one.pk, (0, None)), strict=True))
    return KnownItemSerializer(found, many=True).data


def _known(request: Request, slug: str, pk: int) -> KnownItem:
    return get_object_or_404(posing.in_use(project_of(request, slug)[0]), pk=pk)


@extend_schema(tags=["training"])
class KnownItems(APIView):
    @extend_schema(
        "list_known_items", parameters=[KnownFilter], responses=replies(KnownItemSerializer(many=True))
    )
    def get(self, request: Request, slug: str) -> Response:
        """Training items, hidden checks and attention checks, latest first."""
        found, pages = known.listed(project_of(request, slug)[0], **query_of(request, KnownFilter)), Pages()
        return pages.get_paginated_response(_shown(pages.paginate_queryset(found, request) or []))

    @extend_schema(request=NewKnownItemSerializer, responses=replies(KnownItemSerializer, 201))
    def post(self, request: Request, slug: str) -> Response:
        """Give the right answer to an item of the project, or to a text of your own."""
        project, given = project_of(request, slug)[0], body_of(request, NewKnownItemSerializer)
        schema = known.schema_named(project, given.pop("schema", None))
        if "item" in given:
            given["item"] = from_file.item_named(project, given["item"], given.get("language", ""))
        fields = {name: given.pop(name) for name in known.FIELDS if name in given}
        return Response(_shown([known.add_one(known.draft(schema, fields=fields, **given))])[0], 201)


@extend_schema(tags=["training"])
class OneKnownItem(APIView):
    @extend_schema(responses=replies(KnownItemSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A known item, and how people have done on it."""
        return Response(_shown([_known(request, slug, pk)])[0])

    @extend_schema(request=KnownAnswerSerializer, responses=replies(KnownItemSerializer))
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Change its explanation, or its answer while no one has been marked against that."""
        one = _known(request, slug, pk)
        known.revise(one, **body_of(request, KnownAnswerSerializer))
        return Response(_shown([one])[0])

    @extend_schema(responses=replies(None, 204))
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Retire it. A check leaves the results; a training round that has the item keeps it."""
        known.retire(_known(request, slug, pk))
        return Response(status=204)


@extend_schema(tags=["training"])
class KnownFile(APIView):
    parser_classes = (parsers.MultiPartParser,)

    @extend_schema(request=KnownFileSerializer, responses=replies(KnownAddedSerializer))
    def post(self, request: Request, slug: str) -> Response:
        """Add the rows of a file, all or none."""
        project, given = project_of(request, slug)[0], body_of(request, KnownFileSerializer)
        schema, file = known.schema_named(project, given.pop("schema", None)), given.pop("file")
        return Response(from_file.import_known(schema, read_table(file, file.name), **given))


@extend_schema(tags=["training"])
class FromGold(APIView):
    pagination_class = Stretches

    @extend_schema(
        "list_settled_tasks", parameters=[SettledFilter], responses=replies(SettledTaskSerializer(many=True))
    )
    def get(self, request: Request, slug: str) -> Response:
        """A round's tasks whose gold is unanimous or adjudicated throughout."""
        project, asked, pages = project_of(request, slug)[0], query_of(request, SettledFilter), Stretches()
        round = from_gold.round_among(project, asked["round"])
        found = from_gold.settled(
            round, language=asked.get("language", ""), adjudicated=asked.get("adjudicated", False)
        )
        tasks = paging.in_order([row.task_id for row in pages.read(asked, found)], from_gold.with_gold())
        return pages.reply(request, SettledTaskSerializer(tasks, many=True).data, None)

    @extend_schema(
        "add_known_items_from_gold", request=FromGoldSerializer, responses=replies(KnownAddedSerializer)
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make known items of those tasks, with the adjudicator's reasons as the explanation."""
        project, given = project_of(request, slug)[0], body_of(request, FromGoldSerializer)
        added = len(
            from_gold.add(from_gold.round_among(project, given["round"]), given["tasks"], given["use"])
        )
        return Response({"added": added, "unchanged": len(given["tasks"]) - added})
