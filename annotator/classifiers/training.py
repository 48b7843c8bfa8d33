"""Starting a classifier's training. Once `classifier.job` is done, the classifier is ready."""

from dataclasses import dataclass, field, replace

from django.db import transaction

from annotator.classifiers import applying, files, frozen, labelled, plans
from annotator.classifiers.plans import Plan
from annotator.models.classifiers import Classifier
from counterscope.core.jobs import control
from counterscope.core.jobs.kinds import QUEUES
from counterscope.core.models import Project, User
from counterscope.errors import Conflict, InputError
from counterscope.inference.classifiers.recipe import Recipe

KINDS = {queue: f"train_classifier_{queue}" for queue in QUEUES}
# Each model that a job trains counts as so many steps.
STEPS = 100


def start(project: Project, plan: Plan, by: User | None = None) -> Classifier:
    """Under a name that exists, it is that name's next version."""
    return _begin(project, plan.checked(project, by), by)


def retrain(classifier: Classifier, by: User | None = None) -> Classifier:
    """The next version: the same settings, on today's gold."""
    # Its base model was allowed when it was first named, also if it is a folder.
    plan = Plan.of(classifier)
    replace(plan, recipe=Recipe()).checked(classifier.project, by)
    return _begin(classifier.project, plan, by)


@dataclass
class Started:
    """`skipped` gives the reason by the preset's name."""

    classifiers: list[Classifier] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def start_presets(project: Project, by: User | None = None) -> Started:
    """Those of the protocol that are not on request. One that the gold does not allow yet is skipped."""
    wanted = {name: one.plan for name, one in plans.presets(project).items() if not one.on_request}
    if not wanted:
        raise InputError("This project's protocol has no classifiers. Choose a question, and train one.")
    started = Started()
    for name, plan in wanted.items():
        try:
            started.classifiers.append(start(project, plan, by))
        except InputError as error:
            started.skipped[name] = str(error)
    if not started.classifiers:
        raise InputError("\n".join(dict.fromkeys(started.skipped.values())), code="nothing_to_train")
    return started


def _begin(project: Project, plan: Plan, by: User | None) -> Classifier:
    """The gold is frozen and checked at once, unless there is so much that only the job can read it."""
    _next_version(project, plan)
    settings = {name: getattr(plan, name) for name in plans.OWN} | {"only": list(plan.only)}
    schema = labelled.question_named(project, plan.question)[1]
    classifier = Classifier(project=project, schema=schema, recipe=plan.recipe.as_json(), **settings)
    try:
        if not labelled.is_large(project):
            vars(classifier).update(frozen.freeze(classifier))
        with transaction.atomic():
            Project.objects.locked(project.pk)
            classifier.version = _next_version(project, plan)
            classifier.save()
            _submit(classifier, by)
    except InputError:
        files.remove_all(classifier)
        raise
    return classifier


def _next_version(project: Project, plan: Plan) -> int:
    versions = list(project.classifiers.filter(name=plan.name).select_related("job").defer("scores"))
    for one in (one for one in versions if not one.deleted):
        if (one.question, one.option, tuple(one.only)) != (plan.question, plan.option, plan.only):
            raise Conflict(f"“{one.name}” learns “{one.learns}”. Choose another name.", field="name")
        if not one.ready and one.job and one.job.active:
            said = f"“{one}” is being trained. Wait for it, cancel it, or choose another name."
            raise Conflict(said, code="in_training", field="name")
    return 1 + max((one.version for one in versions), default=0)


def _submit(classifier: Classifier, by: User | None) -> None:
    parts = [*range(1, classifier.folds + 1), frozen.KEPT]
    classifier.job = control.submit(
        KINDS[applying.queue_of(classifier)],
        f"Train the classifier “{classifier}”",
        project=classifier.project,
        by=by,
        params={"classifier": classifier.pk},
        pieces=[control.Piece({"part": part}, STEPS, applying.affinity_of(classifier)) for part in parts],
        url=classifier.get_absolute_url(),
    )
    classifier.save(update_fields=["job"])
