"""Training an extractor of statements, and how it did."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.core.models import Project
from counterscope.inference.seq2seq.recipe import WHOLE_NUMBERS, Recipe
from generation.api.common import renaming, texts
from generation.models import Extractor
from generation.statements import extractors, pair_sources

USUAL = Recipe()
COLUMNS = ["message", "statement"]
SETTINGS = ("base", "learning_rate", *WHOLE_NUMBERS)


def _whole(name: str) -> serializers.IntegerField:
    least, most = WHOLE_NUMBERS[name]
    return serializers.IntegerField(min_value=least, max_value=most, default=getattr(USUAL, name))


class NewExtractorSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=60)
    file = serializers.FileField(required=False, help_text="Pairs of a message and its statement.")
    validated = serializers.BooleanField(
        default=False, help_text="Train on the project’s validated statements, in place of a file."
    )
    language = serializers.CharField(default="", help_text="Of the rows that name none; by default, English.")
    message = serializers.CharField(required=False, help_text="The file’s column of messages.")
    statement = serializers.CharField(required=False, help_text="The file’s column of statements.")
    base = serializers.CharField(default=USUAL.base, help_text="A sequence-to-sequence model.")
    learning_rate = serializers.FloatField(default=USUAL.learning_rate)
    epochs = _whole("epochs")
    batch_size = _whole("batch_size")
    max_message_tokens = _whole("max_message_tokens")
    max_statement_tokens = _whole("max_statement_tokens")
    seed = _whole("seed")


class TrainingJobSerializer(JobSerializer):
    extractor = serializers.IntegerField()


class ListedExtractorSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    ready = serializers.BooleanField(help_text="It has finished training, and can extract.")
    shared = serializers.SerializerMethodField(help_text="Made by command, so it serves every project.")
    job = serializers.IntegerField(source="job_id", allow_null=True)
    state = serializers.CharField(source="job.state", allow_null=True, help_text="Its job’s.")
    trained_on = serializers.CharField(source="source")
    pairs = serializers.DictField(child=serializers.IntegerField(), help_text="By language.")
    created_at = serializers.DateTimeField()

    def get_shared(self, extractor: Extractor) -> bool:
        return extractor.project_id is None


class ExtractorSerializer(ListedExtractorSerializer):
    recipe = serializers.DictField()
    base_revision = serializers.CharField()
    notes = texts(help_text="What was assumed or left out in reading the pairs.")
    scores = serializers.DictField(help_text="On held-out messages, by language, beside two baselines.")
    warnings = serializers.SerializerMethodField()

    def get_warnings(self, extractor: Extractor) -> list[str]:
        return extractors.warnings_in(self.context["project"], extractor)


class LossSerializer(serializers.Serializer):
    step = serializers.IntegerField()
    loss = serializers.FloatField()

    def to_representation(self, point: Any) -> dict[str, Any]:
        return dict(zip(("step", "loss"), point, strict=True))


class LossCurveSerializer(serializers.Serializer):
    steps = serializers.IntegerField(help_text="In the whole run.")
    training = LossSerializer(many=True, source="losses", help_text="Each is the mean since the one before.")
    held_out = LossSerializer(many=True, source="held_out_losses")


def _extractor(request: Request, slug: str, pk: int) -> tuple[Project, Extractor]:
    project, _ = project_of(request, slug)
    return project, get_object_or_404(Extractor.objects.of(project), pk=pk)


@extend_schema(tags=["statements"])
class Extractors(APIView):
    parser_classes = [parsers.MultiPartParser, parsers.JSONParser]

    @extend_schema(responses=replies(ListedExtractorSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project’s extractors and those made by command, the latest first."""
        project, _ = project_of(request, slug)
        query_of(request, serializers.Serializer)
        listed = Extractor.objects.of(project).defer("losses", "held_out_losses", "scores")
        return page_of(request, listed, ListedExtractorSerializer)

    @extend_schema(request=NewExtractorSerializer, responses=replies(TrainingJobSerializer, 202))
    def post(self, request: Request, slug: str) -> Response:
        """Train an extractor. Asked again with the same pairs and settings, it takes up the same run."""
        project, _ = project_of(request, slug)
        given = body_of(request, NewExtractorSerializer)
        recipe = Recipe(**{name: given[name] for name in SETTINGS})
        mapping = {name: given[name] for name in COLUMNS if name in given}
        source = "validated" if given["validated"] else "file"
        with renaming(source="validated"):
            pairs = pair_sources.from_choice(project, source, given.get("file"), given["language"], mapping)
        extractor = extractors.start_training(project, given["name"], pairs, recipe, by=user_of(request))
        assert extractor.job
        extractor.job.refresh_from_db()  # it may have been resumed
        response = accepted(extractor.job)
        response.data["extractor"] = extractor.pk
        return response


@extend_schema(tags=["statements"])
class OneExtractor(APIView):
    @extend_schema(responses=replies(ExtractorSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """An extractor, with its recipe and its held-out scores."""
        project, extractor = _extractor(request, slug, pk)
        return Response(ExtractorSerializer(extractor, context={"project": project}).data)

    @extend_schema(responses=replies(None, 204))
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Delete it, and stop its training. The statements that it wrote stay."""
        extractors.delete_as(user_of(request), _extractor(request, slug, pk)[1])
        return Response(status=204)


@extend_schema(tags=["statements"])
class LossCurve(APIView):
    @extend_schema(responses=replies(LossCurveSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The losses so far."""
        return Response(LossCurveSerializer(_extractor(request, slug, pk)[1]).data)
