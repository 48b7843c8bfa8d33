"""A worker's part: one judge and some replies. Running it again asks only what is missing."""

from typing import Any

from counterscope.core.digests import seeded
from counterscope.core.jobs.kinds import job_kind
from counterscope.core.jobs.leases import Work
from counterscope.core.models import Project
from counterscope.inference import judging
from counterscope.inference.engine import ModelError
from evaluation.judges import later, seats
from evaluation.judges.plans import KIND
from evaluation.judges.stored import FINGERPRINT
from evaluation.models import Judge, Judgement
from generation.engines import engine_for, identity
from generation.models import Output

LONGEST_RAW = 4000
MOST_NOTES = 50


@job_kind(KIND, queue="gpu", unit="reply,replies")
def run_chunk(work: Work) -> None:
    if "order" in work.payload:
        later.run_planning(work)
        return
    judge, retry_up_to = Judge.objects.get(pk=work.payload["judge"]), work.params["retry_up_to"]
    outputs = Output.objects.filter(pk__in=work.payload["outputs"]).only("message", "text").order_by("pk")
    by_key = {Judgement.key_of(output.message, output.text): output for output in outputs}
    # Failures from before the job are asked again; its own are not, however often a chunk is run.
    answered = judge.judgements.filter(key__in=by_key).exclude(failed=True, pk__lte=retry_up_to)
    keys = sorted(by_key.keys() - set(answered.values_list("key", flat=True)))
    if not keys:
        return
    # A folder is told by its revision, since whoever planned the job may not be able to read it.
    if not judge.model.startswith("/") and identity(judge.model) != judge.identity:
        raise _changed(judge)
    rubric = judging.Rubric.from_json(judge.rubric)
    prompts = [rubric.prompt(by_key[k].message, by_key[k].text, seeded(k, retry_up_to)) for k in keys]
    rate = judging.by_json if judge.method == Judge.Method.JSON else judging.by_probabilities
    for index, verdict in rate(engine_for(judge.model), rubric, prompts):
        with work.commit(done=1):
            kept = _store(judge, keys[index], by_key[keys[index]], verdict)
        if not kept:
            raise _changed(judge)


def _store(judge: Judge, key: str, output: Output, verdict: judging.Verdict) -> bool:
    """False, with no judgement stored, if the answer is from another revision than the judge's."""
    Project.objects.locked(judge.project_id)
    judge.refresh_from_db(fields=["revision", "changed_to", "notes", "seat"])
    revisions = [_revision(details) for details in verdict.details]
    judge.revision = judge.revision or next(iter(revisions), "")
    if other := next((one for one in revisions if one != judge.revision), None):
        judge.changed_to = other
        judge.save(update_fields=["revision", "changed_to"])
        return False
    if revisions:
        judge.changed_to = ""
    notes = [note for details in verdict.details for note in _notes(details)]
    judge.notes = list(dict.fromkeys(judge.notes + notes))[:MOST_NOTES]
    judge.save(update_fields=["revision", "changed_to", "notes"])
    judge.judgements.filter(key=key, failed=True).delete()
    judgement = Judgement(
        judge=judge,
        key=key,
        output=output,
        values=verdict.values,
        failed=bool(verdict.fault),
        fault=verdict.fault,
        raw=verdict.raw[:LONGEST_RAW],
        attempts=verdict.attempts,
        mass=verdict.mass,
    )
    # Another job may have scored it meanwhile, and then the first score stands.
    Judgement.objects.bulk_create([judgement], ignore_conflicts=True)
    if judge.seat == Judge.Seat.WAITING:
        seats.invite(judge)
    return True


def _revision(details: dict[str, Any]) -> str:
    """Without a server's fingerprint, which a hosted service varies from one request to the next."""
    return details["revision"].removesuffix(details.get("fingerprint", "")).strip()


def _notes(details: dict[str, Any]) -> list[str]:
    notes = list(details["notes"])
    if "dtype" in details:
        notes.append(f"{details['dtype']} on {details['device']}")
    if details.get("fingerprint"):
        notes.append(FINGERPRINT + details["fingerprint"])
    return notes


def _changed(judge: Judge) -> ModelError:
    return ModelError(
        f"{judge} has changed since it began to judge, or differs between workers, and a judge's scores "
        "never mix two models. Put it back and retry, or judge again to start afresh with the new one.",
        code="model_changed",
    )
