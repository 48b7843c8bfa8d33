"""Where training may have shaped a round's answers."""

from django.db.models import Exists, OuterRef, Q

from annotator.models import Assignment, Item, KnownItem, Round


def answers_after_training(round: Round) -> int:
    """The counted answers whose rater had been shown that item's right answer in training."""
    taught = KnownItem.objects.filter(
        project=round.project_id, use=KnownItem.Use.TRAINING, schema__name=round.schema.name
    )
    if not taught.exists():
        return 0
    twins = Item.objects.filter(project=round.project_id, twin_key__in=taught.values("twin_key"))
    items = {*twins.values_list("pk", flat=True), *taught.exclude(item=None).values_list("item", flat=True)}
    shown = Assignment.objects.filter(
        Q(task__posed__known__twin_key=OuterRef("task__item__twin_key"))
        | Q(task__posed__known__item=OuterRef("task__item")),
        round__in=list(taught.values_list("posed__task__round", flat=True).distinct()),
        rater=OuterRef("rater"),
        mark__isnull=False,
    )
    tasks = list(round.tasks.filter(item__in=items).values_list("pk", flat=True))
    answers = Assignment.objects.filter(task__in=tasks, state=Assignment.State.ANSWERED)
    # Training that came later still counts if the answer was revised, as it may have been revised since.
    earlier = shown.filter(done_at__lt=OuterRef("done_at"))
    return answers.filter(Exists(earlier) | (Exists(shown) & Q(revision__gt=1))).count()
