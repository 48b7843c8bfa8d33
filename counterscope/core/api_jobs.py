"""Jobs in the API. Long work answers 202 with its job, which the caller then polls."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from counterscope.core.api import page_of, project_of, query_of, replies
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import KINDS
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


class JobFilter(serializers.Serializer):
    state = serializers.ChoiceField(State.values, required=False)
    kind = serializers.CharField(required=False)

    def validate_kind(self, kind: str) -> str:
        if kind not in KINDS:
            raise serializers.ValidationError(f"The kinds are {', '.join(sorted(KINDS))}.")
        return kind


class WorkerSerializer(serializers.Serializer):
    name = serializers.CharField()
    queue = serializers.CharField()
    seen_at = serializers.DateTimeField()


def _job(request: Request, slug: str, pk: int) -> Job:
    return get_object_or_404(project_of(request, slug)[0].jobs, pk=pk)


@extend_schema(tags=["jobs"])
class Jobs(APIView):
    @extend_schema(parameters=[JobFilter], responses=replies(JobSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project's jobs, latest first. Finished ones that nobody asked for are left out."""
        jobs = control.jobs_of(project_of(request, slug)[0])
        return page_of(request, jobs.filter(**query_of(request, JobFilter)), JobSerializer)


@extend_schema(tags=["jobs"])
class OneJob(APIView):
    @extend_schema(responses=replies(JobSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A job and its progress."""
        return Response(JobSerializer(_job(request, slug, pk)).data)


@extend_schema(tags=["jobs"])
class Cancel(APIView):
    @extend_schema(request=None, responses=replies(JobSerializer))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Stop a job. What it has finished stays."""
        control.cancel(job := _job(request, slug, pk))
        job.refresh_from_db()
        return Response(JobSerializer(job).data)


@extend_schema(tags=["jobs"])
class Resume(APIView):
    @extend_schema(request=None, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Take up what was cancelled or has failed."""
        control.resume(job := _job(request, slug, pk))
        job.refresh_from_db()
        return accepted(job)


@extend_schema(tags=["jobs"])
class Workers(APIView):
    @extend_schema(responses=replies(WorkerSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The workers that are running. A job waits until one serves its queue."""
        project_of(request, slug)
        return page_of(request, control.live_workers(), WorkerSerializer)
