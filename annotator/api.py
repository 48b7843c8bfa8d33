"""The labelling API."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import adjudication, answers, assignment
from annotator import api_serializers as shapes
from annotator.models import Assignment, Gold, Round
from annotator.raters import rater_for
from counterscope.core import access
from counterscope.core.api import body_of, project_of, replies, user_of
from counterscope.core.models import Project, Role

NO_TASK_HEADER = "Counterscope-No-Task"


class Projects(generics.ListAPIView):
    """The projects that you are a member of."""

    serializer_class = shapes.ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> QuerySet[Project]:
        return access.projects_of(user_of(self.request))


class Rounds(generics.ListAPIView):
    """The project's rounds that your roles take part in; all of them, for a lead."""

    serializer_class = shapes.RoundSerializer
    queryset = Round.objects.none()

    def get_queryset(self) -> QuerySet[Round]:
        project, roles = project_of(self.request, self.kwargs["slug"], None)
        rounds = Round.objects.of(project).select_related("schema", "guidelines")
        return rounds if Role.LEAD in roles else rounds.filter(role__in=list(roles))


class Next(APIView):
    @extend_schema(
        request=None,
        responses=replies(shapes.AssignmentSerializer) | {204: None},
        parameters=[
            OpenApiParameter(NO_TASK_HEADER, str, "header", enum=list(assignment.NoTask), response=[204])
        ],
    )
    def post(self, request: Request, pk: int) -> Response:
        """Your open assignment, or a new lease. A 204 says why there is none in a header."""
        found = assignment.next_assignment(assignment.desk_in(user_of(request), pk))
        if isinstance(found, assignment.NoTask):
            return Response(status=204, headers={NO_TASK_HEADER: found.value})
        return Response(shapes.AssignmentSerializer(found).data)


class History(generics.ListAPIView):
    """Your answers and skips in a round that is not closed, latest first."""

    serializer_class = shapes.AssignmentSerializer
    queryset = Assignment.objects.none()

    def get_queryset(self) -> QuerySet[Assignment]:
        desk = assignment.desk_in(user_of(self.request), self.kwargs["pk"])
        return desk.history.select_related("task__item", "task__round__schema")


class Answer(APIView):
    @extend_schema(request=shapes.AnswerSerializer, responses=replies(shapes.AssignmentSerializer))
    def put(self, request: Request, pk: int) -> Response:
        """Save or revise your answer. Repeating a request changes nothing."""
        desk, held = assignment.own_assignment(user_of(request), pk)
        saved = answers.answer(desk.round, held, **body_of(request, shapes.AnswerSerializer, lenient=True))
        return Response(shapes.AssignmentSerializer(saved).data)


class Skip(APIView):
    @extend_schema(request=shapes.SkipSerializer, responses=replies(shapes.AssignmentSerializer))
    def post(self, request: Request, pk: int) -> Response:
        """Pass the task on to someone else."""
        _, held = assignment.own_assignment(user_of(request), pk)
        return Response(
            shapes.AssignmentSerializer(
                answers.skip(held, **body_of(request, shapes.SkipSerializer, lenient=True))
            ).data
        )


class Undecided(generics.ListAPIView):
    """The questions that wait for an adjudicator, with the answers and no names."""

    serializer_class = shapes.UndecidedSerializer
    queryset = Gold.objects.none()

    def get_queryset(self) -> QuerySet[Gold]:
        project, roles = project_of(self.request, self.kwargs["slug"], Role.ADJUDICATOR)
        return adjudication.queue(project, roles[Role.ADJUDICATOR])


class Decide(APIView):
    @extend_schema(request=shapes.DecisionSerializer, responses=replies(shapes.DecisionSerializer))
    def put(self, request: Request, slug: str, task: int, question: str) -> Response:
        """Decide a question, or change a decision."""
        project, roles = project_of(request, slug, Role.ADJUDICATOR)
        row = get_object_or_404(
            adjudication.reachable(project, roles[Role.ADJUDICATOR]), task=task, question=question
        )
        given = body_of(request, shapes.DecisionSerializer, lenient=True)
        decision = adjudication.decide(
            row,
            rater_for(project, user_of(request)),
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
