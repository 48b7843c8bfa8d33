"""What a run of the judges will cover, and starting it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from annotator import guidelines, projects, schema_files
from annotator.models import Guidelines, Rater, Round, SchemaVersion
from counterscope.core.bulk import batches
from counterscope.core.digests import fingerprint
from counterscope.core.jobs.control import Piece, submit
from counterscope.core.models import ACTIVE, Job, Project, User
from counterscope.errors import Conflict, InputError
from counterscope.inference import judging, logprobs
from counterscope.tables.table import listed, quoted
from evaluation.judges import rubrics, seats, stored
from evaluation.judges.previews import Preview, previews
from evaluation.models import Judge, Judgement, Reply
from generation.engines import check_model, choice_named, identity
from generation.models import Endpoint, Output
from generation.outputs import all_outputs, current_outputs

KIND = "judge"
SCHEMA = "counterspeech-quality"
CHUNK = 32


@dataclass(frozen=True)
class Order:
    """`study` is a name; without one, the latest that has scales. `limit` counts replies."""

    models: tuple[str, ...]
    method: str = Judge.Method.PROBABILITIES
    study: str = ""
    sample_only: bool = False
    of_models: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    limit: int | None = None
    retry_failed: bool = False

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Order":
        tupled: dict[str, Any] = {name: tuple(one) for name, one in given.items() if isinstance(one, list)}
        return cls(**given | tupled)


@dataclass(frozen=True)
class Part:
    """One judge's share. The judge is unsaved if it is new; `to_ask` has an output for each open reply."""

    judge: Judge
    to_ask: list[int]


@dataclass(frozen=True)
class Plan:
    """`keys` holds each chosen output's key."""

    project: Project
    order: Order
    study: Round | None
    keys: dict[int, str]
    parts: list[Part]
    warnings: list[str]

    @property
    def digest(self) -> str:
        judges = [part.judge for part in self.parts]
        ways = [(one.identity, one.schema_id, one.guidelines_id, one.rubric) for one in judges]
        return fingerprint(self.order.method, self.order.retry_failed, ways, sorted(self.keys))

    def check(self, previewed: str | None) -> None:
        """`previewed` is the digest of the plan that the lead saw, and no other is started."""
        if previewed not in (None, self.digest):
            raise Conflict(
                "Nothing was started, because the choices or the data changed after the preview.",
                code="changed",
            )

    def first_prompts(self) -> list[Preview]:
        return previews([part.judge for part in self.parts], Output.objects.get(pk=next(iter(self.keys))))

    def preview(self) -> dict[str, Any]:
        """As plain values, which a job can store."""
        return {
            "digest": self.digest,
            "replies": len(self.keys),
            "study": self.study.name if self.study else None,
            "schema": str(self.parts[0].judge.schema),
            "judges": [{"model": part.judge.model, "to_ask": len(part.to_ask)} for part in self.parts],
            "warnings": self.warnings,
            "prompts": [asdict(one) for one in self.first_prompts()],
        }


def studies_with_scales(project: Project) -> list[Round]:
    """The latest first."""
    found = Round.objects.of(project).filter(kind=Round.Kind.STUDY).select_related("schema", "guidelines")
    return [round for round in found.reverse() if rubrics.scales_of(round.schema.parsed)]


def _study(project: Project, name: str) -> Round | None:
    usable = studies_with_scales(project)
    found = next((round for round in usable if name in ("", round.name)), None)
    if name and not found:
        others = f"These have: {listed(round.name for round in usable)}." if usable else "Leave it out."
        raise InputError(f"There is no study {quoted(name)} with scales to rate on. {others}", field="study")
    return found


def _standard(project: Project, study: Round | None) -> tuple[SchemaVersion, Guidelines]:
    if study:
        return study.schema, study.guidelines
    with transaction.atomic():
        Project.objects.locked(project.pk)
        schema = projects.schema_version(project, schema_files.built_in_source(SCHEMA))
    return schema, guidelines.latest(project, SCHEMA)


def _outputs(project: Project, order: Order, study: Round | None) -> QuerySet[Output]:
    outputs = current_outputs(project)
    if not outputs.exists():
        raise InputError("The project has no outputs yet. Generate or import some first.")
    if order.sample_only:
        if not study:
            raise InputError("There is no study with scales, so no sample to keep to.", field="sample_only")
        # What its evaluators saw, even where a later run has replaced it.
        shown = Reply.objects.filter(candidate__task__round=study).values("output")
        outputs = all_outputs(project).filter(pk__in=shown)
    narrowings = [("model", order.of_models, "of_models"), ("item__language", order.languages, "languages")]
    for column, wanted, field in narrowings:
        if wanted:
            present = sorted(outputs.order_by().values_list(column, flat=True).distinct())
            if absent := [name for name in wanted if name not in present]:
                raise InputError(f"No reply matches {listed(absent)}, only {listed(present)}.", field=field)
            outputs = outputs.filter(**{f"{column}__in": wanted})
    # Message by message, so that a limit keeps conditions paired and a chunk's replies share their start.
    return outputs.order_by("item", "model", "condition")[: order.limit]


def _settings(method: str, rubric: judging.Rubric, served: bool) -> dict[str, Any]:
    retries = {"attempts": judging.ATTEMPTS}
    if method == Judge.Method.JSON:
        sampling = asdict(judging.json_sampling(rubric.scales))
        return sampling | retries | {"retry_temperature": judging.RETRY_TEMPERATURE}
    return {"top_logprobs": logprobs.TOP} | retries if served else {}


def _judge(project: Project, model: str, method: str, schema: SchemaVersion, rules: Guidelines) -> Judge:
    """The judge that has been asked in just this way, or a new one."""
    served = Endpoint.objects.filter(name=model).exists()
    by_digit = served and method == Judge.Method.PROBABILITIES
    rubric = rubrics.build_rubric(schema.parsed, rules.texts, scale_by_scale=by_digit)
    # The guidelines count by their words, so revising a translation does not start a judge afresh.
    way = {"project": project, "model": model, "method": method, "schema": schema, "changed_to": ""}
    asked = {
        "rubric": rubric.as_json(),
        "settings": _settings(method, rubric, served),
        "identity": identity(model),
    }
    for known in Judge.objects.filter(**way).order_by("-pk"):
        if all(getattr(known, name) == value for name, value in asked.items()):
            return known
    return Judge(**way, **asked, guidelines=rules, seat=Judge.Seat.OFF)


def check_order(
    project: Project, order: Order, by: User | None
) -> tuple[list[str], Round | None, QuerySet[Output]]:
    """Its models, its study and its outputs, which it has not read."""
    models = list(dict.fromkeys(check_model(name, by) for name in order.models))
    if not models:
        raise InputError("Choose at least one judge.", field="models")
    study = _study(project, order.study)
    return models, study, _outputs(project, order, study)


def make_plan(project: Project, order: Order, by: User | None = None) -> Plan:
    models, study, outputs = check_order(project, order, by)
    keys = stored.keys_of(outputs)
    schema, rules = _standard(project, study)
    if order.method == Judge.Method.PROBABILITIES:
        rubrics.require_digits(schema.parsed)
    parts = []
    for model in models:
        judge = _judge(project, model, order.method, schema, rules)
        answered = Judgement.objects.filter(judge=judge.pk or 0)
        done = set((answered.filter(failed=False) if order.retry_failed else answered).values_list("key"))
        parts.append(Part(judge, list({key: pk for pk, key in keys.items() if (key,) not in done}.values())))
    return Plan(project, order, study, keys, parts, list(_warnings(project, [one.judge for one in parts])))


def _warnings(project: Project, judges: Sequence[Judge]) -> Iterator[str]:
    by_model = {judge.model: judge for judge in judges}
    for seated in stored.panel(project):
        if seated.model in by_model:
            if by_model[seated.model].pk != seated.pk:
                yield (
                    f"{seated} is on the panel with another method, rubric or revision. "
                    "This run takes its place; its scores are kept."
                )
        elif seated.schema_id != judges[0].schema_id:
            yield f"{seated} rated on {seated.schema}, so it will leave the panel; its scores are kept."


def start(plan: Plan, by: User | None = None) -> tuple[Job, list[Judge]]:
    """While the same plan is still running, that job is returned, so a double click starts one."""
    project = plan.project
    with transaction.atomic():
        judges = seated(plan)
        running = Job.objects.filter(project=project, kind=KIND, state__in=ACTIVE)
        if not (job := running.filter(params__digest=plan.digest).first()):
            url = reverse("judges", args=[project.slug])
            job = submit(KIND, "Judge", project=project, by=by, pieces=pieces_of(plan, judges), url=url)
            describe(job, plan, judges)
    return job, judges


def seated(plan: Plan) -> list[Judge]:
    """The plan's judges, saved and invited to the panel. Call it in the transaction that starts them."""
    Project.objects.locked(plan.project.pk)
    judges = [_saved(plan.project, part.judge) for part in plan.parts]
    for judge in judges:
        seats.invite(judge)
    return judges


def pieces_of(plan: Plan, judges: Sequence[Judge]) -> list[Piece]:
    return [
        one for judge, part in zip(judges, plan.parts, strict=True) for one in _pieces(judge, part.to_ask)
    ]


def describe(job: Job, plan: Plan, judges: Sequence[Judge]) -> None:
    job.title = f"Judge with {', '.join(choice_named(judge.model).label for judge in judges)}"[:300]
    job.params |= {"digest": plan.digest, "retry_up_to": _last_judgement() if plan.order.retry_failed else 0}
    job.result = {"judges": [judge.pk for judge in judges], "warnings": plan.warnings}
    job.save(update_fields=["title", "params", "result"])


def _saved(project: Project, planned: Judge) -> Judge:
    """Looked for again under the lock, since another run may have made it meanwhile."""
    judge = _judge(project, planned.model, planned.method, planned.schema, planned.guidelines)
    if judge.pk is None:
        # A rater's name is shorter than a folder's may be, and it is the end that tells folders apart.
        name = judge.model[-200:]
        judge.rater = Rater.objects.get_or_create(project=project, kind=Rater.Kind.MODEL, name=name)[0]
        judge.save()
    return judge


def _last_judgement() -> int:
    return Judgement.objects.order_by("pk").values_list("pk", flat=True).last() or 0


def _pieces(judge: Judge, outputs: Sequence[int]) -> Iterator[Piece]:
    concurrency = Endpoint.objects.filter(name=judge.model).values_list("concurrency", flat=True).first()
    for batch in batches(outputs, max(CHUNK, 4 * (concurrency or 0))):
        yield Piece({"judge": judge.pk, "outputs": batch}, len(batch), judge.model)
