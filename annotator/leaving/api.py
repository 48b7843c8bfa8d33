"""Raters in the API: leaving their answers out, withdrawing, and erasure."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import rounds
from annotator.leaving import erasure, exclusions, withdrawal
from annotator.models import Rater
from annotator.raters import humans
from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.core.models import Job


class RaterRecordSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    pseudonym = serializers.CharField()
    kind = serializers.CharField()
    withdrawn_at = serializers.DateTimeField(allow_null=True)
    wish = serializers.CharField(help_text="What they asked to have erased, if they withdrew.")


class RaterPartSerializer(serializers.Serializer):
    round = serializers.IntegerField(source="round.pk")
    counted = serializers.IntegerField()
    left_out = serializers.IntegerField()
    surplus = serializers.IntegerField()
    erased = serializers.IntegerField()
    reason = serializers.CharField(help_text="Why they are left out; empty if they are not.")


class RaterStandingSerializer(RaterRecordSerializer):
    rounds = RaterPartSerializer(many=True)


class RaterSearch(serializers.Serializer):
    q = serializers.CharField(default="", help_text="A part of the name or pseudonym.")
    awaits_erasure = serializers.BooleanField(default=False, help_text="Only those who asked, and wait.")


class CountAgainSerializer(serializers.Serializer):
    round = serializers.IntegerField()


class LeaveOutSerializer(CountAgainSerializer):
    reason = serializers.CharField(max_length=exclusions.LONGEST_REASON, help_text="Reports quote it.")


class ErasureSerializer(serializers.Serializer):
    identity = serializers.BooleanField(default=False)
    answers = serializers.BooleanField(default=False)
    pseudonym = serializers.CharField(help_text="The rater's, to confirm.")


class WithdrawalSerializer(serializers.Serializer):
    wish = serializers.ChoiceField(Rater.Wish.values, help_text="What you ask the lead to erase.")


class RaterOutcomeSerializer(serializers.Serializer):
    summary = serializers.CharField()


NOW_OR_LATER: dict[Any, Any] = replies(RaterOutcomeSerializer) | {202: JobSerializer}


def _rater(request: Request, slug: str, pk: int) -> Rater:
    return get_object_or_404(humans(project_of(request, slug)[0]), pk=pk)


def _outcome(outcome: str | Job) -> Response:
    return accepted(outcome) if isinstance(outcome, Job) else Response({"summary": outcome})


@extend_schema(tags=["people"])
class Raters(APIView):
    @extend_schema(
        operation_id="list_raters",
        parameters=[RaterSearch],
        responses=replies(RaterRecordSerializer(many=True)),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Everyone who has worked in the project, or whose answers were imported."""
        project, asked = project_of(request, slug)[0], query_of(request, RaterSearch)
        found = humans(project, asked["q"])
        if asked["awaits_erasure"]:
            found = found.filter(pk__in=withdrawal.waiting(project).values("pk"))
        return page_of(request, found.order_by("pk"), RaterRecordSerializer)


@extend_schema(tags=["people"])
class OneRater(APIView):
    @extend_schema(operation_id="get_rater", responses=replies(RaterStandingSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A rater, and how many of their answers count in each round."""
        rater = _rater(request, slug, pk)
        shown = vars(rater) | {"rounds": exclusions.parts_of(rater)}
        return Response(RaterStandingSerializer(shown).data)


@extend_schema(tags=["people"])
class LeaveOut(APIView):
    @extend_schema(operation_id="leave_rater_out", request=LeaveOutSerializer, responses=NOW_OR_LATER)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Leave their answers out of a round. Their tasks reopen, and the reports say so."""
        rater, given = _rater(request, slug, pk), body_of(request, LeaveOutSerializer)
        round = rounds.round_of(rater.project, given["round"])
        return _outcome(exclusions.leave_out(round, rater, given["reason"], user_of(request)))


@extend_schema(tags=["people"])
class CountAgain(APIView):
    @extend_schema(operation_id="count_rater_again", request=CountAgainSerializer, responses=NOW_OR_LATER)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Undo that. Where someone else has answered in their place, their answer is kept as surplus."""
        rater = _rater(request, slug, pk)
        round = rounds.round_of(rater.project, body_of(request, CountAgainSerializer)["round"])
        return _outcome(exclusions.count_again(round, rater, user_of(request)))


@extend_schema(tags=["people"])
class Erase(APIView):
    @extend_schema(operation_id="erase_rater", request=ErasureSerializer, responses=NOW_OR_LATER)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Erase their identity, their answers, or both. It cannot be undone."""
        rater, given = _rater(request, slug, pk), body_of(request, ErasureSerializer)
        return _outcome(erasure.erase(rater, given.pop("pseudonym"), user_of(request), **given))


@extend_schema(tags=["people"])
class Withdraw(APIView):
    @extend_schema(operation_id="withdraw", request=WithdrawalSerializer, responses=replies(None, 204))
    def post(self, request: Request, slug: str) -> Response:
        """Leave the project yourself."""
        project = project_of(request, slug, None)[0]
        withdrawal.withdraw(project, user_of(request), body_of(request, WithdrawalSerializer)["wish"])
        return Response(status=204)
