"""Starting a ranking, and reading it. Once `ranking.job` is done, `batches.send` takes its top."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import Max

from annotator import counts
from annotator.classifiers import applying
from annotator.collection import plans, pool
from annotator.collection.plans import Order, Plan, Step
from annotator.models.classifiers import Classifier
from annotator.models.collection import Batch, Ranking
from counterscope.core.digests import fingerprint
from counterscope.core.formats import counted
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import QUEUES
from counterscope.core.models import ACTIVE, Project, User
from counterscope.errors import Conflict, InputError
from counterscope.tables.languages import language_name

KINDS = {queue: f"rank_pool_{queue}" for queue in QUEUES}


def start(project: Project, plan: Plan, by: User | None = None, *, retrain: bool = False) -> Ranking:
    """With `retrain`, the job first gives each classifier whose gold has changed a new version.

    While the same ranking is under way, that one is returned.
    """
    if retrain and not plan.steps:
        raise InputError("A random draw has no classifier to retrain.", field="retrain")
    plan = (plan.with_latest_versions() if retrain else plan).checked(project)
    # In a large project it may take a walk through every item to tell, which is left to the job.
    if not counts.project_is_large(project):
        pool.require_settled(project)
        if not pool.items(project, plan.language).exists():
            raise pool.is_empty(project, plan.language)
    queues = {applying.queue_of(classifier) for _, classifier in plans.chain_of(project, plan.steps)}
    with transaction.atomic():
        Project.objects.locked(project.pk)
        earlier, after = Ranking.objects.of(project), Batch.objects.of(project).count()
        asked = fingerprint(asdict(plan.with_latest_versions() if retrain else plan), retrain, after)
        if same := earlier.filter(job__state__in=ACTIVE, job__params__asked=asked).first():
            return same
        number = 1 + earlier.aggregate(last=Max("number", default=0))["last"]
        none = [0] * len(plan.steps)
        ranking = Ranking.objects.create(
            project=project, number=number, after=after, passed=none, unread=none, **asdict(plan)
        )
        act = "Retrain and rank" if retrain else "Draw from" if plan.order == Order.RANDOM else "Rank"
        ranking.job = control.submit(
            KINDS["gpu" if "gpu" in queues else "cpu"],
            f"{act} the pool (ranking {number})",
            project=project,
            by=by,
            params={"ranking": ranking.pk, "retrain": retrain, "asked": asked},
            url=ranking.get_absolute_url(),
        )
        ranking.save(update_fields=["job"])
    return ranking


def again(ranking: Ranking, by: User | None = None, *, retrain: bool = False) -> Ranking:
    """The same plan on today's pool, with the latest version of each classifier."""
    return start(ranking.project, Plan.of(ranking).with_latest_versions(), by, retrain=retrain)


def repeatable(project: Project) -> Ranking | None:
    """The latest that classifiers put in order."""
    return Ranking.objects.of(project).exclude(order=Order.RANDOM).first()


def numbered(project: Project, number: int | None = None) -> Ranking:
    """By default the latest."""
    found = Ranking.objects.of(project)
    if ranking := (found.filter(number=number) if number else found).first():
        return ranking
    if latest := found.first():
        raise InputError(f"There is no ranking {number}. The latest is {latest.number}.", field="ranking")
    raise Conflict("The pool has not been ranked yet. Rank it, or draw from it at random.", code="no_ranking")


@dataclass(frozen=True)
class Stage:
    """A step, with how many items came to it. Those `unread` had no turn before them, and did not pass."""

    step: Step
    entered: int
    passed: int
    unread: int


def funnel(ranking: Ranking) -> list[Stage]:
    steps, entered = Plan.of(ranking).steps, [ranking.pool, *ranking.passed]
    return [Stage(*row) for row in zip(steps, entered, ranking.passed, ranking.unread, strict=False)]


def summary(ranking: Ranking) -> str:
    held = f"The pool had {counted(ranking.pool, 'item')}"
    return f"{held}, of which {ranking.eligible:,} passed every step." if ranking.steps else f"{held}."


def cautions(ranking: Ranking) -> list[str]:
    """Where a classifier is put to other use than it was trained for."""
    stored = {
        f"{one.name}@{one.version}": one for one in Classifier.objects.of(ranking.project).defer("scores")
    }
    spoken, said = [ranking.language] if ranking.language else ranking.project.languages, []
    for step in Plan.of(ranking).steps:
        if (classifier := stored.get(step.classifier)) is None:
            said.append(f"“{step.classifier}” has been deleted since.")
            continue
        if classifier.given and step.reads == plans.ITEM:
            said.append(
                f"“{classifier}” was trained with the gold of “{classifier.given}” as an input. The pool has "
                "none, so it does worse here than its scores say."
            )
        if classifier.language and spoken != [classifier.language]:
            said.append(
                f"“{classifier}” learnt {language_name(classifier.language)} alone, unlike this pool."
            )
    return said
