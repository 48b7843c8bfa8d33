"""Someone's own training, in the API."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.training import courses, tries
from counterscope.core.api import replies, user_of


class MarkedQuestionSerializer(serializers.Serializer):
    question = serializers.CharField(source="question.name")
    reply = serializers.IntegerField(allow_null=True, help_text="Its position, in a study.")
    given = serializers.JSONField(allow_null=True)
    right = serializers.JSONField()
    correct = serializers.BooleanField(allow_null=True, help_text="Null for a text, which is not marked.")


class FeedbackSerializer(serializers.Serializer):
    right = serializers.IntegerField()
    asked = serializers.IntegerField()
    questions = MarkedQuestionSerializer(many=True, source="lines")
    explanation = serializers.CharField(allow_blank=True)


class TryScoreSerializer(serializers.Serializer):
    attempt = serializers.IntegerField()
    answered = serializers.IntegerField()
    skipped = serializers.IntegerField()
    right = serializers.IntegerField(help_text="Marked questions that were answered rightly.")
    asked = serializers.IntegerField()
    percent = serializers.IntegerField(allow_null=True, help_text="Rounded down.")


class TrainingStandingSerializer(serializers.Serializer):
    standing = serializers.CharField(source="state", help_text=f"One of {', '.join(tries.Standing.STATES)}.")
    pass_mark = serializers.IntegerField()
    attempt = serializers.IntegerField(source="trainee.attempt")
    tries_left = serializers.IntegerField()
    scores = TryScoreSerializer(many=True)


@extend_schema(tags=["training"])
class OwnStanding(APIView):
    @extend_schema(responses=replies(TrainingStandingSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """Your score in each try at a training round, and whether you have passed."""
        desk = courses.desk_in(user_of(request), pk)
        return Response(TrainingStandingSerializer(tries.standing_of(desk)).data)


@extend_schema(tags=["training"])
class TryAgain(APIView):
    @extend_schema("try_training_again", request=None, responses=replies(TrainingStandingSerializer))
    def post(self, request: Request, pk: int) -> Response:
        """Begin another try after one that did not pass. During a try, this changes nothing."""
        desk = courses.desk_in(user_of(request), pk)
        tries.try_again(desk)
        return Response(TrainingStandingSerializer(tries.standing_of(desk)).data)
