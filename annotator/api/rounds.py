"""Opening, watching and steering rounds in the API."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import progress, round_jobs, rounds
from annotator.api.counting import CountedSerializer, counted, counted_replies, still_counting
from annotator.api.fields import LanguageField, seed_field
from annotator.counts import Counts
from annotator.models import Rater, Round
from counterscope.core.api import body_of, page_of, project_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.core.models import Job, Role
from counterscope.errors import InputError


class RoundSerializer(serializers.ModelSerializer):
    schema = serializers.CharField(source="schema.name")
    guidelines = serializers.IntegerField(source="guidelines.version")
    languages = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Round
        fields = ["id", "name", "kind", "role", "status", "overlap", "languages", "schema", "guidelines"]


class WholeRoundSerializer(RoundSerializer):
    tasks = serializers.IntegerField(source="tasks.count")

    class Meta(RoundSerializer.Meta):
        fields = [*RoundSerializer.Meta.fields, "tasks", "seed", "takes_new_items", "imported", "created_at"]


class NewRoundSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=80)
    kind = serializers.ChoiceField(["pilot", "main"], default="main")
    overlap = serializers.IntegerField(
        min_value=1,
        max_value=rounds.MOST_OVERLAP,
        required=False,
        help_text=f"Annotators for each item: by default {rounds.OVERLAP}, and everyone in a pilot.",
    )
    sample = serializers.IntegerField(
        min_value=1,
        max_value=10**7,
        required=False,
        help_text=f"Messages in each language: by default all, and {rounds.PILOT_SIZE} in a pilot.",
    )
    seed = seed_field()
    close_pilots = serializers.BooleanField(default=False, help_text="Close the pilots that are running.")


class LanguageProgressSerializer(serializers.Serializer):
    language = serializers.CharField()
    people = serializers.IntegerField()
    tasks = serializers.IntegerField()
    complete = serializers.IntegerField()
    short = serializers.IntegerField(help_text="Tasks that were closed short of their overlap.")
    stranded = serializers.IntegerField(help_text="Tasks that no one is left to answer.")
    answers = serializers.IntegerField()
    wanted = serializers.IntegerField(help_text="The answers that it will have when it is finished.")


class ProgressSerializer(CountedSerializer):
    finished = serializers.BooleanField(source="progress.finished")
    tasks = serializers.IntegerField(source="progress.tasks")
    answers = serializers.IntegerField(source="progress.answers")
    wanted = serializers.IntegerField(source="progress.wanted")
    warnings = serializers.ListField(child=serializers.CharField(), source="progress.warnings")
    languages = LanguageProgressSerializer(many=True, source="progress.languages")


class PersonProgressSerializer(CountedSerializer):
    name = serializers.CharField()
    kind = serializers.ChoiceField([*Rater.Kind.values, "participant"])
    pseudonym = serializers.CharField(help_text="Their name in exports; empty until they have had a task.")
    member = serializers.BooleanField()
    languages = serializers.ListField(child=serializers.CharField(), allow_null=True)
    answered = serializers.IntegerField()
    skipped = serializers.IntegerField()
    surplus = serializers.IntegerField(help_text="Answers that came too late to count.")
    left_out = serializers.IntegerField(help_text="Answers that a lead has left out.")
    flags = serializers.IntegerField()
    holding = serializers.IntegerField()
    last = serializers.DateTimeField(allow_null=True)


class SteeredSerializer(serializers.Serializer):
    summary = serializers.CharField()
    round = RoundSerializer()


class ShortTasksSerializer(serializers.Serializer):
    language = LanguageField()


def led_round(request: Request, slug: str, pk: int) -> Round:
    return rounds.round_of(project_of(request, slug)[0], pk)


@extend_schema(tags=["rounds"])
class Rounds(APIView):
    @extend_schema(responses=replies(RoundSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project's rounds that your roles take part in; all of them, for a lead."""
        project, roles = project_of(request, slug, None)
        found = Round.objects.of(project).select_related("schema", "guidelines")
        own = found if Role.LEAD in roles else found.filter(role__in=list(roles))
        return page_of(request, own, RoundSerializer)

    @extend_schema(
        request=NewRoundSerializer, responses=replies(WholeRoundSerializer, 201) | {202: JobSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Open a pilot or a main round. In a large project a job does it, with the id in `result.round`."""
        project = project_of(request, slug)[0]
        made = round_jobs.open_now_or_later(project, user_of(request), **body_of(request, NewRoundSerializer))
        return accepted(made) if isinstance(made, Job) else Response(WholeRoundSerializer(made).data, 201)


@extend_schema(tags=["rounds"])
class OneRound(APIView):
    @extend_schema(responses=replies(WholeRoundSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A round of any kind."""
        return Response(WholeRoundSerializer(led_round(request, slug, pk)).data)


@extend_schema(tags=["rounds"])
class Progress(APIView):
    @extend_schema(responses=counted_replies(ProgressSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """How far the round has come, in all and by language."""
        round = led_round(request, slug, pk)
        counts = Counts(round.project)
        return counted(counts, ProgressSerializer, progress=progress.shown(counts, round))


@extend_schema(tags=["rounds"])
class People(APIView):
    @extend_schema(responses=counted_replies(PersonProgressSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """What each person has done in the round."""
        round = led_round(request, slug, pk)
        counts = Counts(round.project)
        people = [vars(one) | {"counted_at": counts.oldest} for one in progress.people(counts, round) or []]
        return still_counting(counts) or page_of(request, people, PersonProgressSerializer)


def _steering(action: str, about: str, operation_id: str) -> type[APIView]:
    """The view of one of the actions that `round_jobs.steer` takes."""
    shape = ShortTasksSerializer if action in round_jobs.SHORT_ACTIONS else None
    responses = replies(SteeredSerializer) | ({202: JobSerializer} if shape or action == "open" else {})

    @extend_schema(tags=["rounds"])
    class Steer(APIView):
        @extend_schema(operation_id, description=about, request=shape, responses=responses)
        def post(self, request: Request, slug: str, pk: int) -> Response:
            round = led_round(request, slug, pk)
            language = body_of(request, shape or serializers.Serializer).get("language", "")
            if shape and language not in round.languages:
                known = ", ".join(round.languages)
                raise InputError(f"language: the round's languages are {known}.", field="language")
            done = round_jobs.steer_now_or_later(round, action, language, user_of(request))
            if isinstance(done, Job):
                return accepted(done)
            return Response(SteeredSerializer({"summary": done, "round": round}).data)

    return Steer


Pause = _steering(
    "pause", "Hand out no more tasks. Answers to those that are out still count.", "pause_round"
)
Close = _steering("close", "Close the round. Later answers do not count.", "close_round")
Reopen = _steering("open", "Resume a paused round, or reopen a closed one.", "reopen_round")
ReturnTasks = _steering("release", "Return the tasks that people hold to the pool.", "return_tasks")
CloseShort = _steering(
    "close_short", "Settle the tasks that no one is left to answer on the answers they have.", "close_short"
)
ReopenShort = _steering("reopen_short", "Reopen the tasks that were closed short.", "reopen_short")
