"""Jobs in the API. Long work answers 202 with its job, which the caller then polls."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from counterscope.core.jobs import control
from counterscope.core.models import Job, State


class JobSerializer(serializers.Serializer):
    """Takes a `Job`, and adds its progress."""

    id = serializers.IntegerField(source="job.pk")
    kind = serializers.CharField(source="job.kind")
    title = serializers.CharField(source="job.title")
    state = serializers.ChoiceField(State.values, source="job.state")
    active = serializers.BooleanField(source="job.active", help_text="Poll until this is false.")
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    unit = serializers.CharField(help_text="What `done` and `total` count.")
    failed_chunks = serializers.IntegerField(help_text="Resuming the job tries these again.")
    per_minute = serializers.FloatField(allow_null=True)
    seconds_left = serializers.FloatField(allow_null=True)
    queue = serializers.CharField(source="job.queue")
    no_worker = serializers.BooleanField(help_text="It waits because no worker serves its queue.")
    error = serializers.CharField(source="job.error")
    result = serializers.DictField(source="job.result", help_text="What it made; the keys depend on `kind`.")
    created_by = serializers.CharField(source="job.created_by", allow_null=True)
    created_at = serializers.DateTimeField(source="job.created_at")
    finished_at = serializers.DateTimeField(source="job.finished_at", allow_null=True)

    def to_representation(self, job: Job) -> dict[str, Any]:
        return super().to_representation(control.progress(job))


def accepted(job: Job) -> Response:
    """The 202 for long work. `Location` is where to poll."""
    assert job.project
    address = f"/api/v1/projects/{job.project.slug}/jobs/{job.pk}/"
    return Response(JobSerializer(job).data, 202, headers={"Location": address})
