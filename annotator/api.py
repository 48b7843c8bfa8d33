"""The labelling API."""

from typing import Any, cast

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import adjudication, answers, assignment
from annotator import api_serializers as shapes
from annotator.models import Assignment, Gold, Round
from annotator.raters import rater_for
from counterscope.core import access
from counterscope.core.api import ErrorSerializer
from counterscope.core.models import Project, Role, User

NO_TASK_HEADER = "Counterscope-No-Task"


def _user(request: Request) -> User:
    return cast(User, request.user)


def _project(request: Request, slug: str, role: str | None) -> tuple[Project, dict[str, list[str]]]:
    project = get_object_or_404(Project, slug=slug)
    return project, access.require(_user(request), project.pk, role)


def _body(request: Request, shape: type[serializers.Serializer]) -> dict[str, Any]:
    given = shape(data=request.data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def _replies(shape: type[serializers.Serializer]) -> dict[Any, Any]:
    return {200: shape, "4XX": ErrorSerializer}


class Projects(generics.ListAPIView):
    """The projects that you are a member of."""

    serializer_class = shapes.ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> QuerySet[Project]:
        return access.projects_of(_user(self.request))


class Rounds(generics.ListAPIView):
    """The project's rounds that your roles take part in; all of them, for a lead."""

    serializer_class = shapes.RoundSerializer
    queryset = Round.objects.none()

    def get_queryset(self) -> QuerySet[Round]:
        project, roles = _project(self.request, self.kwargs["slug"], None)
        rounds = Round.objects.of(project).select_related("schema", "guidelines")
        return rounds if Role.LEAD in roles else rounds.filter(role__in=list(roles))


class Next(APIView):
    @extend_schema(
        request=None,
        responses=_replies(shapes.AssignmentSerializer) | {204: None},
        parameters=[
            OpenApiParameter(NO_TASK_HEADER, str, "header", enum=list(assignment.NoTask), response=[204])
        ],
    )
    def post(self, request: Request, pk: int) -> Response:
        """Your open assignment, or a new lease. A 204 says why there is none in a header."""
        found = assignment.next_assignment(assignment.desk_in(_user(request), pk))
        if isinstance(found, assignment.NoTask):
            return Response(status=204, headers={NO_TASK_HEADER: found.value})
        return Response(shapes.AssignmentSerializer(found).data)


class History(generics.ListAPIView):
    """Your answers and skips in a round that is not closed, latest first."""

    serializer_class = shapes.AssignmentSerializer
    queryset = Assignment.objects.none()

    def get_queryset(self) -> QuerySet[Assignment]:
        desk = assignment.desk_in(_user(self.request), self.kwargs["pk"])
        return desk.history.select_related("task__item", "task__round__schema")


class Answer(APIView):
    @extend_schema(request=shapes.AnswerSerializer, responses=_replies(shapes.AssignmentSerializer))
    def put(self, request: Request, pk: int) -> Response:
        """Save or revise your answer. Repeating a request changes nothing."""
        desk, held = assignment.own_assignment(_user(request), pk)
        saved = answers.answer(desk.round, held, **_body(request, shapes.AnswerSerializer))
        return Response(shapes.AssignmentSerializer(saved).data)


class Skip(APIView):
    @extend_schema(request=shapes.SkipSerializer, responses=_replies(shapes.AssignmentSerializer))
    def post(self, request: Request, pk: int) -> Response:
        """Pass the task on to someone else."""
        _, held = assignment.own_assignment(_user(request), pk)
        return Response(
            shapes.AssignmentSerializer(answers.skip(held, **_body(request, shapes.SkipSerializer))).data
        )


class Undecided(generics.ListAPIView):
    """The questions that wait for an adjudicator, with the answers and no names."""

    serializer_class = shapes.UndecidedSerializer
    queryset = Gold.objects.none()

    def get_queryset(self) -> QuerySet[Gold]:
        project, roles = _project(self.request, self.kwargs["slug"], Role.ADJUDICATOR)
        return adjudication.queue(project, roles[Role.ADJUDICATOR])


class Decide(APIView):
    @extend_schema(request=shapes.DecisionSerializer, responses=_replies(shapes.DecisionSerializer))
    def put(self, request: Request, slug: str, task: int, question: str) -> Response:
        """Decide a question, or change a decision."""
        project, roles = _project(request, slug, Role.ADJUDICATOR)
        row = get_object_or_404(
            adjudication.reachable(project, roles[Role.ADJUDICATOR]), task=task, question=question
        )
        given = _body(request, shapes.DecisionSerializer)
        decision = adjudication.decide(
            row,
            rater_for(project, _user(request)),
            given["value"],
            reason=given.get("reason", ""),
            seen=given.get("version"),
        )
        return Response(shapes.DecisionSerializer(decision).data)


urlpatterns = [
    path("projects/", Projects.as_view()),
    path("projects/<slug:slug>/rounds/", Rounds.as_view()),
    path("projects/<slug:slug>/adjudication/", Undecided.as_view()),
    path("projects/<slug:slug>/adjudication/<int:task>/<slug:question>/", Decide.as_view()),
    path("rounds/<int:pk>/next/", Next.as_view()),
    path("rounds/<int:pk>/assignments/", History.as_view()),
    path("assignments/<int:pk>/answer/", Answer.as_view()),
    path("assignments/<int:pk>/skip/", Skip.as_view()),
]
