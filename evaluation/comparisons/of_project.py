"""Comparisons in a project: of its metrics, its judges' scores and each study's ratings."""

from collections.abc import Sequence
from typing import Any

from annotator import rounds
from annotator.models import Round
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.table import listed
from evaluation.comparisons.contrasts import Contrast, families, named_contrasts, planned
from evaluation.comparisons.testing import run_tests
from evaluation.sources import Evidence, Source


def compare(
    project: Project,
    *,
    round_name: str | None = None,
    contrasts: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    zeros: str = "pratt",
    correction: str | None = None,
) -> dict[str, Any]:
    """Sources are never pooled. Without `correction`, each gets the report's."""
    evidence = Evidence(project)
    sources = _chosen(evidence, round_name, metrics)
    named = None
    if contrasts is not None:
        named = named_contrasts(contrasts, sorted({name for one in sources for name in one.conditions}))
    results = []
    for source in sources:
        kept = [name for name in source.measures if not metrics or name in metrics]
        method = correction or source.correction
        for (language, model), group in source.groups().items():
            present = [name for name in source.conditions if name in group.conditions()]
            tests = run_tests(group, kept, _families(present, named), zeros=zeros, correction=method)
            where = {"language": language, "model": model}
            results += [where | test | source.heading | {"correction": method} for test in tests]
    if not results:
        raise InputError(
            "There is nothing to compare: no model has scores in two of the conditions. "
            "Conditions are compared within a model."
        )
    notes = [f"{one.study.round.name}: {note}" for one in sources if one.study for note in one.study_notes]
    if evidence.stale and not round_name:
        notes.append(
            "Left out of metrics and judged scores as stale: "
            f"{counted(len(evidence.stale), 'reply,replies')}."
        )
    return {
        "results": results,
        "project": project.slug,
        "zeros": zeros,
        "correction": correction,
        "notes": notes,
    }


def study_named(project: Project, name: str) -> Round:
    round = rounds.round_named(project, name)
    if round.kind != Round.Kind.STUDY:
        raise InputError(f"“{round.name}” is a {round.kind} round, and ratings come from studies.")
    return round


def _chosen(evidence: Evidence, round_name: str | None, metrics: Sequence[str] | None) -> list[Source]:
    sources = evidence.sources()
    if round_name:
        round = study_named(evidence.project, round_name)
        sources = [source for source in sources if source.study and source.study.round == round]
    if not sources:
        raise InputError(
            f"“{round_name}” has no ratings yet."
            if round_name
            else "The project has no up-to-date outputs. Generate or import some first."
        )
    known = list(dict.fromkeys(name for source in sources for name in source.measures))
    if unknown := [name for name in metrics or () if name not in known]:
        raise InputError(f"There are no scores for {listed(unknown)}. There are for {listed(known)}.")
    return sources


def _families(conditions: Sequence[str], named: Sequence[Contrast] | None) -> dict[Contrast, str]:
    if named is None:
        return {contrast: family for contrast, family in planned(conditions).items() if family == "main"}
    return families([contrast for contrast in named if set(contrast) <= set(conditions)])
