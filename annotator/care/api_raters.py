"""A member's own consent, preferences and demographic answers, in the API."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.fields import LanguageField
from annotator.care import caps, consent, consenting, demographics, preferences, texts
from annotator.care.api_leads import ByLanguage, ConsentPartsSerializer, DemographicQuestionSerializer
from annotator.models import Rater
from annotator.raters import rater_for
from counterscope.core.api import body_of, project_of, query_of, replies, user_of


class OwnConsentSerializer(serializers.Serializer):
    version = serializers.IntegerField(help_text="The one in force; 0 if consent is not asked for.")
    texts = ByLanguage(child=ConsentPartsSerializer())
    agreed = serializers.BooleanField(allow_null=True, help_text="Null until you answer this version.")


class ConsentAnswerSerializer(serializers.Serializer):
    version = serializers.IntegerField(help_text="The one that you read.")
    language = LanguageField(help_text="The one that you read it in.")
    agreed = serializers.BooleanField()


class PreferencesSerializer(serializers.Serializer):
    blur = serializers.BooleanField()
    avoided = serializers.ListField(
        child=serializers.CharField(), help_text="The groups that you opt out of."
    )
    targets = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="All the groups."
    )


class OwnDemographicsSerializer(serializers.Serializer):
    questions = DemographicQuestionSerializer(many=True, read_only=True)
    answers = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        help_text=f"By name. Any may be `{demographics.NOT_SAID}`.",
    )


class SupportChoice(serializers.Serializer):
    language = LanguageField(required=False)


class SupportSerializer(serializers.Serializer):
    language = serializers.CharField()
    text = serializers.CharField(help_text="In Markdown.")
    work_minutes = serializers.IntegerField(help_text="After how long to take a break; 0 for no reminder.")
    break_minutes = serializers.IntegerField()
    daily_cap = serializers.IntegerField(help_text="0: no cap.")
    done_today = serializers.IntegerField()


def _caller(request: Request, slug: str) -> Rater:
    return rater_for(project_of(request, slug, None)[0], user_of(request))


def _consent(rater: Rater) -> Response:
    text, agreed = consenting.in_force(rater.project), consent.agreed(rater.project, rater.pk)
    return Response(
        {"version": text.version if text else 0, "texts": text.texts if text else {}, "agreed": agreed}
    )


def _preferences(rater: Rater) -> Response:
    own = preferences.of(rater)
    return Response({"blur": own.blur, "avoided": own.avoided, "targets": preferences.targets(rater.project)})


def _demographics(rater: Rater) -> Response:
    return Response(
        {"questions": demographics.questions(rater.project), "answers": demographics.answers_of(rater)}
    )


@extend_schema(tags=["well-being"])
class OwnConsent(APIView):
    @extend_schema(operation_id="get_own_consent", responses=replies(OwnConsentSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The consent text and content warning in force, and what you said to them."""
        return _consent(_caller(request, slug))

    @extend_schema(
        operation_id="give_consent", request=ConsentAnswerSerializer, responses=replies(OwnConsentSerializer)
    )
    def put(self, request: Request, slug: str) -> Response:
        """Agree or decline. A version that is not in force gets 409."""
        rater = _caller(request, slug)
        consenting.answer(rater.project, rater, **body_of(request, ConsentAnswerSerializer))
        return _consent(rater)


@extend_schema(tags=["well-being"])
class OwnPreferences(APIView):
    @extend_schema(operation_id="get_preferences", responses=replies(PreferencesSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """Whether pages blur messages for you, and which target groups you are never handed."""
        return _preferences(_caller(request, slug))

    @extend_schema(
        operation_id="set_preferences",
        request=PreferencesSerializer,
        responses=replies(PreferencesSerializer),
    )
    def patch(self, request: Request, slug: str) -> Response:
        """Change either."""
        rater = _caller(request, slug)
        own, given = preferences.of(rater), body_of(request, PreferencesSerializer, partial=True)
        preferences.save(rater, blur=given.get("blur", own.blur), avoided=given.get("avoided", own.avoided))
        return _preferences(rater)


@extend_schema(tags=["well-being"])
class OwnDemographics(APIView):
    @extend_schema(operation_id="get_own_demographics", responses=replies(OwnDemographicsSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The optional questions about you, and your answers."""
        return _demographics(_caller(request, slug))

    @extend_schema(
        operation_id="set_own_demographics",
        request=OwnDemographicsSerializer,
        responses=replies(OwnDemographicsSerializer),
    )
    def put(self, request: Request, slug: str) -> Response:
        """Replace your answers. You can leave any question out."""
        rater = _caller(request, slug)
        demographics.save(rater, body_of(request, OwnDemographicsSerializer)["answers"])
        return _demographics(rater)

    @extend_schema(operation_id="delete_own_demographics", responses=replies(None, 204))
    def delete(self, request: Request, slug: str) -> Response:
        """Delete all that you said about yourself."""
        demographics.delete(_caller(request, slug))
        return Response(status=204)


@extend_schema(tags=["well-being"])
class Support(APIView):
    @extend_schema(
        operation_id="get_support", parameters=[SupportChoice], responses=replies(SupportSerializer)
    )
    def get(self, request: Request, slug: str) -> Response:
        """What to show beside the work: the support text, the breaks, and the daily cap."""
        rater = _caller(request, slug)
        project, asked = rater.project, query_of(request, SupportChoice).get("language")
        language, text = texts.support(project, texts.spoken_by(user_of(request), project), asked)
        shown = {"language": language, "text": text, "done_today": caps.done_today(project, rater.pk)}
        return Response(SupportSerializer(vars(project) | shown).data)
