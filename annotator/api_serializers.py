"""What the labelling API takes and gives. Nothing here may reveal another's answer or a reply's origin."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotator import adjudication
from annotator.models import Assignment, Gold, Round, Task
from annotator.votes import candidates_as_seen
from counterscope.core.models import Project


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["slug", "name", "languages"]


class RoundSerializer(serializers.ModelSerializer):
    schema = serializers.CharField(source="schema.name")
    guidelines = serializers.IntegerField(source="guidelines.version")

    class Meta:
        model = Round
        fields = ["id", "name", "kind", "role", "status", "overlap", "languages", "schema", "guidelines"]


class ShownItemSerializer(serializers.Serializer):
    """A task's item as its rater sees it, with any further fields that the schema shows."""

    id = serializers.CharField(source="item.key")
    text = serializers.CharField()
    language = serializers.CharField()

    def to_representation(self, task: Task) -> dict[str, Any]:
        shown = {name: task.shown(name) for name in ("context", *task.round.schema.parsed.show)}
        return super().to_representation(task) | shown


class CandidateSerializer(serializers.Serializer):
    position = serializers.IntegerField()
    text = serializers.CharField()


class AssignmentSerializer(serializers.ModelSerializer):
    item = ShownItemSerializer(source="task")
    candidates = serializers.SerializerMethodField()
    counted = serializers.BooleanField()

    class Meta:
        model = Assignment
        fields = [
            *("id", "round", "item", "candidates", "state", "counted", "revision"),
            *("values", "comment", "flagged", "expires_at"),
        ]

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


class UndecidedSerializer(serializers.Serializer):
    task = serializers.IntegerField(source="task_id")
    question = serializers.CharField()
    item = ShownItemSerializer(source="task")
    stale = serializers.BooleanField()
    version = serializers.CharField()
    answers = serializers.SerializerMethodField()

    def get_answers(self, row: Gold) -> list[dict[str, Any]]:
        return [vars(ballot) for ballot in adjudication.ballots(row.task)]


class DecisionSerializer(serializers.Serializer):
    value = serializers.JSONField(allow_null=True)
    reason = serializers.CharField(required=False, allow_blank=True)
    version = serializers.CharField(required=False, write_only=True, help_text="As the queue gave it.")
