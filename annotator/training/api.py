"""Training rounds, gates and checks, in the lead's API."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.rounds import RoundSerializer, led_round
from annotator.models import Round
from annotator.training import check_results, checks, courses, known
from annotator.training.api_known import id_field, schema_field
from annotator.training.api_trainees import TrainingStandingSerializer
from counterscope.core.api import body_of, page_of, project_of, replies
from counterscope.core.models import Role


class TrainingRoundSerializer(RoundSerializer):
    pass_mark = serializers.IntegerField(source="training.pass_mark")
    tries = serializers.IntegerField(source="training.tries")
    gates = serializers.SerializerMethodField(help_text="The rounds that need it passed.")

    class Meta(RoundSerializer.Meta):
        fields = [*RoundSerializer.Meta.fields, "pass_mark", "tries", "gates"]

    def get_gates(self, round: Round) -> list[int]:
        return sorted(one.pk for one in round.gated.all())


class TrainingRulesSerializer(serializers.Serializer):
    pass_mark = serializers.IntegerField(required=False, min_value=0, max_value=100, help_text="In percent.")
    tries = serializers.IntegerField(required=False, min_value=1, max_value=courses.MOST_TRIES)


class NewTrainingSerializer(TrainingRulesSerializer):
    name = serializers.CharField(max_length=80)
    schema = schema_field()
    items = serializers.ListField(
        child=id_field(), required=False, max_length=known.MOST, help_text="By default, every training item."
    )
    gates = serializers.ListField(child=id_field(), required=False, max_length=100, help_text="Rounds' ids.")


class TrainingChangeSerializer(TrainingRulesSerializer):
    closed = serializers.BooleanField(required=False)


class TraineeSerializer(serializers.Serializer):
    user = serializers.IntegerField(source="rater.user_id", allow_null=True)
    name = serializers.CharField(source="rater.name")
    result = TrainingStandingSerializer(source="standing")


class SafeguardsSerializer(serializers.Serializer):
    check_every = serializers.IntegerField(
        required=False, min_value=0, max_value=checks.MOST_EVERY, help_text="One task in so many; 0 for none."
    )
    gate = id_field(required=False, allow_null=True, help_text="The training round to pass first.")


class RoundChecksSerializer(serializers.Serializer):
    check_every = serializers.IntegerField()
    gate = serializers.IntegerField(allow_null=True)
    summary = serializers.CharField(help_text="Who needs attention.")
    notes = serializers.ListField(child=serializers.CharField())


class RaterChecksSerializer(serializers.Serializer):
    rater = serializers.IntegerField(source="rater.pk")
    name = serializers.CharField(source="rater.name")
    checks = serializers.IntegerField(help_text="The hidden checks that they answered.")
    right = serializers.IntegerField(help_text="Of the marked questions in those.")
    asked = serializers.IntegerField()
    percent = serializers.IntegerField(allow_null=True)
    attention = serializers.IntegerField(help_text="The attention checks that they answered.")
    attention_failed = serializers.IntegerField()
    skipped = serializers.IntegerField()
    concern = serializers.CharField(allow_blank=True, help_text="Empty unless they need attention.")


def _training(request: Request, slug: str, pk: int) -> Round:
    return courses.training_of(project_of(request, slug)[0], pk)


@extend_schema(tags=["training"])
class TrainingRounds(APIView):
    @extend_schema("list_training_rounds", responses=replies(TrainingRoundSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The training rounds for your roles; all of them, for a lead. They are labelled like any round."""
        project, roles = project_of(request, slug, None)
        found = courses.training_rounds(project).select_related("guidelines").prefetch_related("gated")
        own = found if Role.LEAD in roles else found.filter(role__in=list(roles))
        return page_of(request, own, TrainingRoundSerializer)

    @extend_schema(request=NewTrainingSerializer, responses=replies(TrainingRoundSerializer, 201))
    def post(self, request: Request, slug: str) -> Response:
        """Open a training round."""
        project, given = project_of(request, slug)[0], body_of(request, NewTrainingSerializer)
        schema = known.schema_named(project, given.pop("schema", None))
        return Response(
            TrainingRoundSerializer(courses.open_training(project, schema=schema, **given)).data, 201
        )


@extend_schema(tags=["training"])
class OneTrainingRound(APIView):
    @extend_schema(responses=replies(TrainingRoundSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A training round."""
        return Response(TrainingRoundSerializer(_training(request, slug, pk)).data)

    @extend_schema(request=TrainingChangeSerializer, responses=replies(TrainingRoundSerializer))
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Change its pass mark or tries, or close or reopen it. No one who has passed loses that."""
        round, given = _training(request, slug, pk), body_of(request, TrainingChangeSerializer)
        if "closed" in given:
            given["status"] = Round.Status.CLOSED if given.pop("closed") else Round.Status.OPEN
        courses.change(round, **given)
        return Response(TrainingRoundSerializer(round).data)


@extend_schema(tags=["training"])
class Trainees(APIView):
    @extend_schema(responses=replies(TraineeSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """Everyone's scores in a training round."""
        return page_of(request, courses.results(_training(request, slug, pk)), TraineeSerializer)


def _letting_in(allowed: bool, operation_id: str, about: str) -> type[APIView]:
    @extend_schema(tags=["training"])
    class LetIn(APIView):
        @extend_schema(operation_id, description=about, request=None, responses=replies(TraineeSerializer))
        def post(self, request: Request, slug: str, pk: int, user: int) -> Response:
            round = _training(request, slug, pk)
            courses.let_in(round, user, allowed)
            return Response(TraineeSerializer(courses.result_of(round, user)).data)

    return LetIn


LetIn = _letting_in(True, "let_trainee_in", "Open the gated rounds to someone who has not passed.")
TakeBack = _letting_in(False, "take_back_letting_in", "Undo letting someone in. A pass of their own stays.")


def _checks_of(round: Round) -> dict[str, Any]:
    return {
        "check_every": round.check_every,
        "gate": round.gate_id,
        "summary": check_results.summary(check_results.worst_first(round)),
        "notes": [*courses.gate_warnings(round), *checks.notes(round)],
    }


@extend_schema(tags=["training"])
class RoundChecks(APIView):
    @extend_schema(responses=replies(RoundChecksSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A round's rate of checks and its gate, and who needs attention."""
        return Response(_checks_of(led_round(request, slug, pk)))

    @extend_schema(request=SafeguardsSerializer, responses=replies(RoundChecksSerializer))
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Set how often a task is a check, or which training must be passed first."""
        round, given = led_round(request, slug, pk), body_of(request, SafeguardsSerializer)
        with transaction.atomic():
            checks.set_rate(round, given.get("check_every", round.check_every))
            courses.set_gate(round, given.get("gate", round.gate_id))
        return Response(_checks_of(round))


@extend_schema(tags=["training"])
class CheckResults(APIView):
    @extend_schema(responses=replies(RaterChecksSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """How each rater did on the round's checks, beginning with those who need attention."""
        return page_of(
            request, check_results.worst_first(led_round(request, slug, pk)), RaterChecksSerializer
        )
