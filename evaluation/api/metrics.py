"""Automatic metrics."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.counting import CountedSerializer, counted_replies
from counterscope.core.api import body_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.errors import InputError
from evaluation import figures
from evaluation.metrics import requests
from evaluation.metrics.kinds import KINDS
from generation.api import common
from generation.api.common import names, texts


def _model() -> serializers.CharField:
    return serializers.CharField(
        max_length=500, required=False, help_text="By default, the one in force, or else the usual one."
    )


class ScoringSerializer(serializers.Serializer):
    metrics = serializers.ListField(
        child=serializers.ChoiceField(requests.NAMES), default=list(KINDS), allow_empty=False
    )
    bertscore_model = _model()
    bertscore_layer = serializers.IntegerField(min_value=1, max_value=1000, required=False)
    cosine_model = _model()
    nli_model = _model()
    nli_labels = names(required=False, help_text="In the model’s order, if its config does not name them.")


class ScorerSerializer(serializers.Serializer):
    kind = serializers.CharField()
    metrics = texts()
    scored = serializers.IntegerField()
    empty = serializers.IntegerField()
    no_reference = serializers.IntegerField()
    waiting = serializers.IntegerField()
    truncated = serializers.IntegerField()
    signature = serializers.DictField(allow_null=True, help_text="Null if it has never run.")
    method = serializers.CharField(allow_null=True)


class MetricsCellSerializer(serializers.Serializer):
    language = serializers.CharField()
    model = serializers.CharField()
    condition = serializers.CharField()
    replies = serializers.IntegerField()
    means = serializers.DictField(child=serializers.FloatField(allow_null=True))
    scored = serializers.DictField(child=serializers.IntegerField(), help_text="The replies in each mean.")
    duplicate_rate = serializers.FloatField(allow_null=True)
    repetition_rate = serializers.FloatField(allow_null=True)
    note = serializers.CharField()


class MetricsSerializer(CountedSerializer):
    replies = serializers.IntegerField()
    stale = serializers.IntegerField(help_text="The means leave these out.")
    scorers = ScorerSerializer(many=True)
    cells = MetricsCellSerializer(many=True)


@extend_schema(tags=["metrics"])
class Metrics(APIView):
    @extend_schema(parameters=[common.RecountSerializer], responses=counted_replies(MetricsSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """Coverage, and means by language, model and condition. After a 202, poll the job and ask again."""
        project, _ = project_of(request, slug)
        recount = query_of(request, common.RecountSerializer)["recount"]
        return common.counted(project, recount, figures.of_metrics, common.shaped(MetricsSerializer))

    @extend_schema(request=ScoringSerializer, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str) -> Response:
        """Score the replies in force. Texts that have a score are skipped."""
        project, _ = project_of(request, slug)
        options = body_of(request, ScoringSerializer)
        kinds = requests.kinds_for(options.pop("metrics"))
        for name in options:
            if (kind := name.partition("_")[0]) not in kinds:
                raise InputError(f"{name} has no effect unless `metrics` has {kind}.", field=name)
        with common.renaming(layer="bertscore_layer"):
            return accepted(requests.start_scoring(project, kinds, options, by=user_of(request)))
