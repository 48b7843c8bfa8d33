"""A rater's work. Nothing here may reveal another's answer or a reply's origin."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import answers, assignment, desks, shown_turns
from annotator.care import preferences
from annotator.models import Assignment, Task
from annotator.suggestions import showing
from annotator.training import tries
from annotator.training.api_trainees import FeedbackSerializer
from annotator.training.feedback import feedback_on
from annotator.votes import candidates_as_seen
from counterscope.core.api import body_of, page_of, replies, user_of

NO_TASK_HEADER = "Counterscope-No-Task"


class ShownItemSerializer(serializers.Serializer):
    """A task's item as its rater sees it, with any further fields that the schema shows."""

    id = serializers.CharField(source="key")
    text = serializers.CharField()
    language = serializers.CharField()

    def to_representation(self, task: Task) -> dict[str, Any]:
        shown = {name: task.shown(name) for name in ("context", *task.round.schema.parsed.show)}
        return super().to_representation(task) | shown


class TurnSerializer(serializers.Serializer):
    text = serializers.CharField()
    speaker = serializers.CharField()
    folded = serializers.BooleanField(help_text="It is about a group that you have opted out of.")


class AroundSerializer(serializers.Serializer):
    """The turns that the schema shows with the item. Its `context`, if it has one, is the first."""

    before = TurnSerializer(many=True)
    after = TurnSerializer(many=True)
    speaker = serializers.CharField(help_text="The item's own.")
    cut = serializers.BooleanField(help_text="The thread is long, and turns were left out.")


class CandidateSerializer(serializers.Serializer):
    position = serializers.IntegerField()
    text = serializers.CharField()


class AssignmentSerializer(serializers.ModelSerializer):
    round = serializers.IntegerField(source="task.shown_round_id")
    item = ShownItemSerializer(source="task")
    feedback = serializers.SerializerMethodField(help_text="In a training round, once you have answered.")
    candidates = serializers.SerializerMethodField()
    counted = serializers.BooleanField()
    turns = serializers.SerializerMethodField()
    suggestions = serializers.SerializerMethodField(
        help_text="A model's value by question, if the lead shows them."
    )

    class Meta:
        model = Assignment
        fields = [
            *("id", "round", "item", "candidates", "state", "counted", "revision"),
            *("values", "comment", "flagged", "expires_at", "feedback", "turns", "suggestions"),
        ]

    @extend_schema_field(AroundSerializer(allow_null=True))
    def get_turns(self, assignment: Assignment) -> Any:
        task = assignment.task
        avoided = preferences.of(assignment.rater).avoided if task.item.thread else []
        around = shown_turns.of_task(task, task.round.schema.parsed, avoided)
        return AroundSerializer(around).data if around else None

    def get_suggestions(self, assignment: Assignment) -> dict[str, str]:
        return showing.values(assignment)

    @extend_schema_field(FeedbackSerializer(allow_null=True))
    def get_feedback(self, assignment: Assignment) -> dict[str, Any] | None:
        found = feedback_on(assignment)
        return FeedbackSerializer(found).data if found else None

    @extend_schema_field(CandidateSerializer(many=True))
    def get_candidates(self, assignment: Assignment) -> list[dict[str, Any]]:
        seen = enumerate(candidates_as_seen(assignment), 1)
        return [{"position": position, "text": candidate.text} for position, candidate in seen]


class SkipSerializer(serializers.Serializer):
    comment = serializers.CharField(required=False, allow_blank=True)
    flagged = serializers.BooleanField(required=False)


class AnswerSerializer(SkipSerializer):
    values = serializers.DictField()
    revision = serializers.IntegerField(required=False, allow_null=True, help_text="The one last seen.")


class TallySerializer(serializers.Serializer):
    answered = serializers.IntegerField()
    skipped = serializers.IntegerField()
    left = serializers.IntegerField(help_text=f"Counted up to {assignment.MOST_COUNTED:,}.")
    more = serializers.BooleanField(help_text="More may be left than were counted.")


@extend_schema(tags=["labelling"])
class Next(APIView):
    @extend_schema(
        operation_id="next_assignment",
        request=None,
        responses=replies(AssignmentSerializer) | {204: None},
        parameters=[
            OpenApiParameter(NO_TASK_HEADER, str, "header", enum=list(assignment.NoTask), response=[204])
        ],
    )
    def post(self, request: Request, pk: int) -> Response:
        """Your open assignment, or a new lease. A 204 says why there is none in a header."""
        found = assignment.next_assignment(desks.desk_in(user_of(request), pk))
        if isinstance(found, assignment.NoTask):
            return Response(status=204, headers={NO_TASK_HEADER: found.value})
        return Response(AssignmentSerializer(found).data)


@extend_schema(tags=["labelling"])
class History(APIView):
    @extend_schema(responses=replies(AssignmentSerializer(many=True)))
    def get(self, request: Request, pk: int) -> Response:
        """Your answers and skips in a round that is not closed, latest first."""
        done = desks.desk_in(user_of(request), pk).history
        return page_of(
            request, done.select_related("task__item", "task__round__schema"), AssignmentSerializer
        )


@extend_schema(tags=["labelling"])
class Tally(APIView):
    @extend_schema(responses=replies(TallySerializer))
    def get(self, request: Request, pk: int) -> Response:
        """How many of the round's tasks you have done, and how many are left for you."""
        return Response(TallySerializer(assignment.tally(desks.desk_in(user_of(request), pk))).data)


@extend_schema(tags=["labelling"])
class OneAssignment(APIView):
    @extend_schema(responses=replies(AssignmentSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """One of your assignments. Answers in a closed round, or in a pilot before a main one, are hidden."""
        desk, held = desks.own_assignment(user_of(request), pk)
        if held.done_at and desk.sealed:
            raise Http404
        return Response(AssignmentSerializer(held).data)


@extend_schema(tags=["labelling"])
class Answer(APIView):
    @extend_schema(
        operation_id="save_answer", request=AnswerSerializer, responses=replies(AssignmentSerializer)
    )
    def put(self, request: Request, pk: int) -> Response:
        """Save or revise your answer. Repeating a request changes nothing."""
        desk, held = desks.own_assignment(user_of(request), pk)
        saved = answers.answer(desk.round, held, **body_of(request, AnswerSerializer, lenient=True))
        if desk.round.is_training:
            tries.standing_of(desk)  # the last answer opens the gate
        return Response(AssignmentSerializer(saved).data)


@extend_schema(tags=["labelling"])
class Skip(APIView):
    @extend_schema(request=SkipSerializer, responses=replies(AssignmentSerializer))
    def post(self, request: Request, pk: int) -> Response:
        """Pass the task on to someone else."""
        desk, held = desks.own_assignment(user_of(request), pk)
        skipped = answers.skip(held, **body_of(request, SkipSerializer, lenient=True))
        if desk.round.is_training:
            tries.standing_of(desk)
        return Response(AssignmentSerializer(skipped).data)
