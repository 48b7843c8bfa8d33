"""What the tests of jobs share."""

from datetime import timedelta

from django.utils import timezone

from counterscope.core.jobs import leases
from counterscope.core.models import Chunk


def note(work):
    """A result that is not idempotent, so that a doubled or a lost commit shows."""
    with work.commit(done=work.chunk.size) as job:
        job.result = {"noted": [*job.result.get("noted", []), work.payload["n"]]}
        job.save(update_fields=["result"])


def noted(job):
    return sorted(fresh(job).result.get("noted", []))


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def states(job):
    return list(job.chunks.order_by("pk").values_list("state", flat=True))


def claim(**options):
    return leases.claim("cpu", "a worker", **options)


def expire():
    Chunk.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def raising(error):
    def run(work):
        raise error

    return run
