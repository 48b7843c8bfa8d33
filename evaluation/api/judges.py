"""The panel of judges."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import counts
from annotator.api.counting import CountedSerializer, counted_replies
from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import accepted
from evaluation import figures
from evaluation.judges import later, listing, plans, seats, stored
from evaluation.judges.previews import prompts_of
from evaluation.models import Judge
from generation.api import common
from generation.api.common import names, texts
from generation.api.conditions import TurnsSerializer
from generation.api.endpoints import ModelChoiceSerializer
from generation.outputs import conditions_by_model, replies_are_many

TAGS = ["judges"]


class JudgingSerializer(serializers.Serializer):
    models = names(help_text="Hub names or endpoints’ names; for an administrator, folders too.")
    method = serializers.ChoiceField(Judge.Method.values, default=Judge.Method.PROBABILITIES.value)
    study = serializers.CharField(
        required=False, help_text="The name of the study whose scales they use; by default, the latest."
    )
    sample_only = serializers.BooleanField(default=False, help_text="Only the replies in that study.")
    of_models = names(required=False, help_text="Only replies by these.")
    languages = names(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=10**9, required=False, help_text="Of replies.")
    retry_failed = serializers.BooleanField(default=False, help_text="Ask again where an answer failed.")
    dry_run = common.dry_run()
    previewed = common.previewed()


class JudgePromptSerializer(TurnsSerializer):
    models = texts()
    leads = texts(help_text="By probabilities, a local model begins each scale’s answer with one of these.")
    questions = texts(help_text="By probabilities, a server is asked one of these for each scale.")


class JudgingPartSerializer(serializers.Serializer):
    model = serializers.CharField()
    to_ask = serializers.IntegerField(help_text="Distinct replies that it has not answered.")


class JudgingPlanSerializer(serializers.Serializer):
    digest = serializers.CharField(help_text="Send it as `previewed`, to start this plan and no other.")
    replies = serializers.IntegerField()
    study = serializers.CharField(allow_null=True)
    schema = serializers.CharField()
    judges = JudgingPartSerializer(many=True)
    warnings = texts()
    prompts = JudgePromptSerializer(many=True)


class ListedJudgeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    model = serializers.CharField()
    serves = serializers.SerializerMethodField(help_text="The model that an endpoint was asked for.")
    method = serializers.CharField()
    seat = serializers.CharField(help_text="on, off, or waiting for its first answer.")
    schema = serializers.CharField()
    guidelines_version = serializers.IntegerField(source="guidelines.version")
    revision = serializers.CharField()
    created_at = serializers.DateTimeField()

    def get_serves(self, judge: Judge) -> str:
        return stored.served_model(judge)


class JudgeSerializer(ListedJudgeSerializer):
    description = serializers.SerializerMethodField(help_text="For a methods paragraph.")
    settings = serializers.DictField()
    notes = texts(help_text="What the engine said of how it ran.")
    own = serializers.SerializerMethodField(help_text="The models with outputs here that it is itself.")
    prompts = serializers.SerializerMethodField()

    def get_description(self, judge: Judge) -> str:
        return stored.describe(judge)

    def get_own(self, judge: Judge) -> list[str]:
        return [model for model in conditions_by_model(judge.project) if stored.rates_own(judge, model)]

    @extend_schema_field(JudgePromptSerializer(many=True))
    def get_prompts(self, judge: Judge) -> Any:
        return JudgePromptSerializer(prompts_of(judge), many=True).data


class JudgeSeatSerializer(serializers.Serializer):
    seat = serializers.ChoiceField([Judge.Seat.ON.value, Judge.Seat.OFF.value])


class JudgeCoverageSerializer(CountedSerializer):
    rated = serializers.IntegerField()
    failed = serializers.IntegerField()
    missing = serializers.IntegerField()
    warnings = texts(help_text="Why its scores are weaker than they look.")


class JudgeFailureSerializer(serializers.Serializer):
    output = serializers.IntegerField(source="output_id")
    item = serializers.CharField(source="output.item.key")
    fault = serializers.CharField()
    raw = serializers.CharField(help_text="The last answer’s text.")
    attempts = serializers.IntegerField()


def _judge(request: Request, slug: str, pk: int) -> Judge:
    return get_object_or_404(Judge, project=project_of(request, slug)[0], pk=pk)


@extend_schema(tags=TAGS)
class Judges(APIView):
    @extend_schema(responses=replies(ListedJudgeSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The judges that have answered, on the panel or off it."""
        project, _ = project_of(request, slug)
        query_of(request, serializers.Serializer)
        return page_of(request, listing.with_answers(project), ListedJudgeSerializer)

    @extend_schema(request=JudgingSerializer, responses=counted_replies(JudgingPlanSerializer))
    def post(self, request: Request, slug: str) -> Response:
        """Have models rate the replies. The job’s `result` has the judges’ ids, and any warnings.

        A dry run answers 200 with the plan or, among many replies, 202 with a job whose `result` it is.
        """
        (project, _), user = project_of(request, slug), user_of(request)
        given = body_of(request, JudgingSerializer)
        only_shown, previewed = given.pop("dry_run"), given.pop("previewed", None)
        order = plans.Order.of(given)
        with common.renaming(model="models"):
            if replies_are_many(project):
                if only_shown:
                    return accepted(later.preview(project, order, user))
                return accepted(later.start(project, order, user, previewed))
            plan = plans.make_plan(project, order, user)
        if only_shown:
            return Response(JudgingPlanSerializer(plan.preview()).data)
        plan.check(previewed)
        return accepted(plans.start(plan, user)[0])


@extend_schema(tags=TAGS)
class OneJudge(APIView):
    @extend_schema(responses=replies(JudgeSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A judge, and how it was asked."""
        return Response(JudgeSerializer(_judge(request, slug, pk)).data)


@extend_schema(tags=TAGS)
class Seat(APIView):
    @extend_schema(request=JudgeSeatSerializer, responses=replies(ListedJudgeSerializer))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Take a judge off the panel, or put it back. Its scores are kept."""
        judge = _judge(request, slug, pk)
        wanted = body_of(request, JudgeSeatSerializer)["seat"]
        (seats.put_back if wanted == Judge.Seat.ON else seats.take_off)(judge)
        counts.expire(judge.project)
        return Response(ListedJudgeSerializer(judge).data)


@extend_schema(tags=TAGS)
class Coverage(APIView):
    @extend_schema(parameters=[common.RecountSerializer], responses=counted_replies(JudgeCoverageSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """How many of the replies in force it has rated. After a 202, poll the job and ask again."""
        judge = _judge(request, slug, pk)
        return common.counted(
            judge.project,
            query_of(request, common.RecountSerializer)["recount"],
            lambda counts: figures.of_judges(counts, [judge])[0],
            common.shaped(JudgeCoverageSerializer),
        )


@extend_schema(tags=TAGS)
class Failures(APIView):
    @extend_schema(responses=replies(JudgeFailureSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The answers that could not be read. Identical replies are listed once."""
        judge = _judge(request, slug, pk)
        query_of(request, serializers.Serializer)
        return page_of(request, listing.failures(judge), JudgeFailureSerializer)


@extend_schema(tags=TAGS)
class JudgeModels(APIView):
    @extend_schema(responses=replies(ModelChoiceSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The usual judges, the endpoints, and any model that has judged here. Any hub name will do too."""
        project, _ = project_of(request, slug)
        query_of(request, serializers.Serializer)
        return page_of(request, listing.judge_choices(project), ModelChoiceSerializer)
