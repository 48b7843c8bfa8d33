"""Blind studies. A study has its round's id; evaluators reach only that round, which tells them nothing."""

from dataclasses import asdict

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import rounds, schema_files
from annotator.api.counting import CountedSerializer, counted_replies
from annotator.models import Round
from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import accepted
from counterscope.core.models import Project
from counterscope.errors import InputError
from evaluation import designs, figures, results, studies, study_jobs, study_preview
from evaluation.models import Study
from generation.api import common
from generation.api.common import MOST, names, texts
from generation.selection import require_languages

SAMPLE = "By language, the sample’s counts beside the pool’s, and the items left out."
DETECTABLE = "The smallest difference that its size can detect, and that of other sizes."


class NewStudySerializer(serializers.Serializer):
    name = serializers.CharField(max_length=80, help_text="Evaluators see it, so it must not name the model.")
    model = serializers.CharField(required=False, help_text="Needed if several have outputs.")
    conditions = names(required=False, help_text="By default, those of A, B, C and D that ran.")
    reference = serializers.BooleanField(default=False, help_text="Put the human-written reply among them.")
    design = serializers.ChoiceField(Study.Design.values, required=False)
    schema = serializers.CharField(
        required=False,
        trim_whitespace=False,
        help_text="A built-in schema’s name, or a schema in YAML. By default the design’s, or without a "
        "design the first that the project’s type has for studies.",
    )
    languages = names(default=list, help_text="Empty for every language that has replies.")
    sample = serializers.IntegerField(
        min_value=1, max_value=10**6, default=studies.SAMPLE, help_text="Messages in each language."
    )
    overlap = serializers.IntegerField(min_value=1, max_value=rounds.MOST_OVERLAP, default=rounds.OVERLAP)
    seed = serializers.IntegerField(min_value=0, max_value=MOST, required=False)
    dry_run = common.dry_run()
    previewed = common.previewed()


class StudyWorkloadSerializer(serializers.Serializer):
    language = serializers.CharField()
    evaluators = texts()
    tasks = serializers.IntegerField()
    ratings = serializers.IntegerField()
    words = serializers.IntegerField()


class StudyPreviewSerializer(serializers.Serializer):
    digest = serializers.CharField(help_text="Send it as `previewed`, to open this study and no other.")
    name = serializers.CharField()
    model = serializers.CharField()
    conditions = texts()
    design = serializers.CharField()
    asks_for_choice = serializers.BooleanField(
        required=False, help_text="Whether replies are picked or ranked."
    )
    overlap = serializers.IntegerField()
    seed = serializers.IntegerField()
    tasks = serializers.IntegerField()
    sample = serializers.DictField(help_text=SAMPLE)
    workload = StudyWorkloadSerializer(many=True, help_text="For each of a task’s evaluators.")
    detectable = serializers.DictField(help_text=DETECTABLE)
    warnings = texts()


class ListedStudySerializer(serializers.Serializer):
    id = serializers.IntegerField(source="round_id", help_text="Its round’s.")
    name = serializers.CharField(source="round.name")
    status = serializers.CharField(source="round.status")
    model = serializers.CharField()
    conditions = texts()
    design = serializers.CharField()
    languages = texts(source="round.languages")
    overlap = serializers.IntegerField(source="round.overlap")
    seed = serializers.IntegerField(source="round.seed")
    tasks = serializers.IntegerField(source="round.tasks.count")


class StudySerializer(ListedStudySerializer):
    sample = serializers.DictField(help_text=SAMPLE)
    detectable = serializers.DictField(help_text=DETECTABLE)


class StudyMeanSerializer(serializers.Serializer):
    mean = serializers.FloatField(allow_null=True)
    ci = common.interval()
    n = serializers.IntegerField(help_text="Of messages.")


class StudyRowSerializer(serializers.Serializer):
    condition = serializers.CharField()
    means = serializers.DictField(child=StudyMeanSerializer(), help_text="By scale.")
    picks = serializers.IntegerField()
    share = StudyMeanSerializer(help_text="Of its showings, those in which it came first.")


class StudyTableSerializer(serializers.Serializer):
    language = serializers.CharField(allow_null=True, help_text="Null where the languages are pooled.")
    messages = serializers.IntegerField()
    raters = serializers.IntegerField()
    rows = StudyRowSerializer(many=True)


class StudyResultsSerializer(CountedSerializer):
    tables = StudyTableSerializer(many=True)
    chance = serializers.FloatField(help_text="The share that each condition would get by luck.")
    notes = texts()


def _studies(request: Request, slug: str) -> QuerySet[Study]:
    found = Study.objects.filter(round__in=Round.objects.of(project_of(request, slug)[0]))
    return found.select_related("round").order_by("-round")


def _source(project: Project, schema: str) -> str:
    if source := designs.of_protocol(project).get(schema):
        return source
    if schema in schema_files.built_in_names():
        return schema_files.built_in_source(schema)
    try:
        schema_files.parse(schema)
    except InputError as error:
        raise InputError(f"schema: neither a built-in one nor valid; {error}", field="schema") from None
    return schema


@extend_schema(tags=["studies"])
class Studies(APIView):
    @extend_schema(responses=replies(ListedStudySerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project’s studies, the latest first. Each one’s progress is its round’s."""
        found = _studies(request, slug)
        query_of(request, serializers.Serializer)
        return page_of(request, found, ListedStudySerializer)

    @extend_schema(
        request=NewStudySerializer, responses=counted_replies(StudyPreviewSerializer) | {201: StudySerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Open a study (201), or preview it with its power in a dry run (200).

        Among many replies, a job does either (202). Its `result` is the preview, or has the id as `round`.
        """
        (project, _), user = project_of(request, slug), user_of(request)
        given = body_of(request, NewStudySerializer)
        only_shown, previewed = given.pop("dry_run"), given.pop("previewed", None)
        source = _source(project, given.pop("schema")) if "schema" in given else None
        require_languages(project, given["languages"], field="languages")
        choices = studies.Choices(**given, schema_source=source)
        if study_jobs.takes_long(project):
            if only_shown:
                return accepted(study_jobs.preview_later(project, choices, user))
            return accepted(study_jobs.open_later(project, choices, user, previewed))
        plan = studies.plan_study(project, **asdict(choices))
        if only_shown:
            return Response(StudyPreviewSerializer(study_preview.preview(plan)).data)
        return Response(StudySerializer(studies.open_plan(plan, previewed)).data, 201)


@extend_schema(tags=["studies"])
class OneStudy(APIView):
    @extend_schema(responses=replies(StudySerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A study, with its sample and power as they were when it opened."""
        return Response(StudySerializer(get_object_or_404(_studies(request, slug), round=pk)).data)


@extend_schema(tags=["studies"])
class Results(APIView):
    @extend_schema(parameters=[common.RecountSerializer], responses=counted_replies(StudyResultsSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """Means and preferences by condition, unrounded. After a 202, poll the job and ask again."""
        study = get_object_or_404(_studies(request, slug), round=pk)
        return common.counted(
            study.round.project,
            query_of(request, common.RecountSerializer)["recount"],
            lambda counts: figures.of_study(counts, study),
            lambda found: common.shaped(StudyResultsSerializer)(found | {"chance": results.chance_in(study)}),
        )
