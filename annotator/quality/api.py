"""A round's quality, gold rule and differing translations in the API."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import estimates
from annotator.agreement.stored import inputs
from annotator.api.rounds import led_round
from annotator.models import Difference, RaterQuality, Round
from annotator.quality import layout, rules, stored, wording
from annotator.quality import serializers as shapes
from annotator.training import check_results
from counterscope.core.api import body_of, page_of, query_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.core.api_paging import Pages

Data = dict[str, Any]


def _question(request: Request, round: Round) -> str:
    return query_of(request, shapes.ByQuestion, context={"schema": round.schema.parsed}).get("question", "")


def _raters(round: Round, rows: list[RaterQuality]) -> list[Data]:
    checks, schema = check_results.by_rater(round), round.schema.parsed
    return [
        row.summary
        | {"id": row.rater_id, "name": row.rater.name, "checks": checks.get(row.rater_id)}
        | {"attention": wording.of_rater(row, schema)}
        for row in rows
    ]


def _row(round: Round, rater: int) -> RaterQuality:
    return get_object_or_404(stored.report_of(round).raters.select_related("rater"), rater=rater)


def _paged(request: Request, rows: Any, filled: Any, shape: Any) -> Response:
    """As `page_of`, for rows that are `filled` in a page at a time."""
    pages = Pages()
    return pages.get_paginated_response(shape(filled(pages.paginate_queryset(rows, request)), many=True).data)


@extend_schema(tags=["quality"])
class Quality(APIView):
    @extend_schema(operation_id="get_quality", responses=replies(shapes.QualitySerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """What needs attention, and each question's figures, as last computed. Before that, it is 409."""
        round = led_round(request, slug, pk)
        report, schema = stored.report_of(round), round.schema.parsed
        attention = {
            "raters": wording.of_raters(report, schema),
            "questions": wording.of_questions(report, schema),
            "aggregators": wording.of_aggregators(report),
            "translations": wording.of_translations(report, round),
        }
        state = {"computed_at": report.created_at, "stale": report.inputs != inputs(round)}
        return Response(shapes.QualitySerializer(report.content | state | {"attention": attention}).data)

    @extend_schema(operation_id="compute_quality", request=None, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Compute the figures. If that is already under way, you get the same job."""
        return accepted(stored.request_report(led_round(request, slug, pk), user_of(request)))


@extend_schema(tags=["quality"])
class Raters(APIView):
    @extend_schema(
        operation_id="list_rater_quality", responses=replies(shapes.RaterQualitySerializer(many=True))
    )
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The round's raters: the flagged first, then by rising agreement."""
        round = led_round(request, slug, pk)
        rows = stored.raters_of(stored.report_of(round))
        return _paged(request, rows, lambda page: _raters(round, page), shapes.RaterQualitySerializer)


@extend_schema(tags=["quality"])
class OneRater(APIView):
    @extend_schema(operation_id="get_rater_quality", responses=replies(shapes.RaterQualityInFullSerializer))
    def get(self, request: Request, slug: str, pk: int, rater: int) -> Response:
        """A rater's agreement, α without them and bias on each question, and their drift."""
        round = led_round(request, slug, pk)
        row = _row(round, rater)
        return Response(shapes.RaterQualityInFullSerializer(_raters(round, [row])[0] | row.detail).data)


@extend_schema(tags=["quality"], parameters=[shapes.ByQuestion])
class Kappas(APIView):
    @extend_schema(
        operation_id="list_rater_kappas", responses=replies(shapes.KappaWithRaterSerializer(many=True))
    )
    def get(self, request: Request, slug: str, pk: int, rater: int) -> Response:
        """Cohen's κ between this rater and each who shares a unit with them."""
        round = led_round(request, slug, pk)
        pairs = layout.pairs_of(_row(round, rater), _question(request, round))
        return page_of(request, pairs, shapes.KappaWithRaterSerializer)


def _differences(request: Request, round: Round, kind: str, filled: Any, shape: Any) -> Response:
    question = _question(request, round)
    rows = stored.differences_of(stored.report_of(round), kind, question)
    return _paged(request, rows, lambda page: filled(page, round.schema.parsed), shape)


@extend_schema(tags=["quality"], parameters=[shapes.ByQuestion])
class SecondOpinions(APIView):
    @extend_schema(
        operation_id="list_second_opinions", responses=replies(shapes.SecondOpinionsSerializer(many=True))
    )
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """Where Dawid–Skene or MACE differs from the majority, or settles what has none."""
        round, kind = led_round(request, slug, pk), Difference.Kind.AGGREGATORS
        return _differences(request, round, kind, layout.second_opinions, shapes.SecondOpinionsSerializer)


@extend_schema(tags=["quality"], parameters=[shapes.ByQuestion])
class Translations(APIView):
    @extend_schema(
        operation_id="list_differing_translations",
        responses=replies(shapes.DifferingTranslationsSerializer(many=True)),
    )
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The translations whose gold differs between languages."""
        round, kind = led_round(request, slug, pk), Difference.Kind.TRANSLATIONS
        return _differences(request, round, kind, layout.translations, shapes.DifferingTranslationsSerializer)


def _rule(round: Round) -> Response:
    state = {"outdated": estimates.is_outdated(round.pk), "job": rules.job_of(round)}
    return Response(shapes.GoldRuleSerializer({"rule": round.gold_rule, "hints": round.hints} | state).data)


@extend_schema(tags=["quality"])
class GoldRule(APIView):
    @extend_schema(operation_id="get_gold_rule", responses=replies(shapes.GoldRuleSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The round's gold rule, whether adjudicators see hints, and the state of the fit."""
        return _rule(led_round(request, slug, pk))

    @extend_schema(
        operation_id="choose_gold_rule",
        request=shapes.GoldRuleChoiceSerializer,
        responses=replies(JobSerializer, 202) | {200: shapes.GoldRuleSerializer},
    )
    def put(self, request: Request, slug: str, pk: int) -> Response:
        """Choose the rule and the hints. A job then settles the gold again; without a change, it is 200."""
        round, given = led_round(request, slug, pk), body_of(request, shapes.GoldRuleChoiceSerializer)
        job = rules.choose(round, given["rule"], given["hints"], user_of(request))
        return accepted(job) if job else _rule(round)


@extend_schema(tags=["quality"])
class Refit(APIView):
    @extend_schema(operation_id="fit_again", request=None, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Fit the models to the votes as they now are. If that is under way, you get the same job."""
        return accepted(rules.refit(led_round(request, slug, pk), user_of(request)))
