"""The judges that a lead can choose, those that have answered, and their failures."""

from django.db.models import Exists, OuterRef, QuerySet

from counterscope.core.models import Project
from evaluation.models import Judge, Judgement
from generation.engines import ModelChoice, model_choices
from generation.models import Endpoint
from generation.shipped import fixture


def judge_choices(project: Project) -> list[ModelChoice]:
    """The usual judges, the small ones for trying things, the endpoints, and any that has judged here."""
    endpoints = set(Endpoint.objects.values_list("name", flat=True))
    offered = [ModelChoice(**entry) for entry in fixture("judges.yaml")]
    offered += [one for one in model_choices() if one.trial or one.name in endpoints]
    known = {one.name for one in offered}
    used = with_answers(project).exclude(method=Judge.IMPORTED).values_list("model", flat=True)
    return offered + [ModelChoice(name, name) for name in sorted(set(used) - known)]


def with_answers(project: Project) -> QuerySet[Judge]:
    answered = Exists(Judgement.objects.filter(judge=OuterRef("pk")))
    judges = Judge.objects.filter(answered, project=project)
    return judges.select_related("schema", "guidelines").order_by("model", "pk")


def failures(judge: Judge) -> QuerySet[Judgement]:
    return judge.judgements.filter(failed=True).select_related("output__item").order_by("pk")
