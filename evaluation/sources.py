"""A project's scores as rows to compare: from the metrics, from the judges, and from each human study."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from annotator.agreement.caveats import caveats
from annotator.models import Candidate, Round
from annotator.schemas import Question, Schema, Type
from annotator.votes import human_votes
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.tables.columns import normal
from counterscope.tables.scores import LENGTH, ScoreRow
from evaluation.blinding import as_shown
from evaluation.comparisons.pairing import Group, Key, text_unit
from evaluation.judges import stored as judged
from evaluation.metrics import stored as scored
from evaluation.models import Judge, Study
from generation.conditions import conditions_of
from generation.models import Output
from generation.outputs import count_words, current_outputs, stale_ids
from generation.summaries import place_of

OVERALL = "overall"
BETTER = {"high": 1, "low": -1, "neither": 0}
# A language, a model, an item and a condition.
Place = tuple[str | None, str | None, str, str]
# A language, or None where they are pooled, and a model.
Cell = tuple[str | None, str]


@dataclass(frozen=True)
class Measure:
    """`better` is 1 where more is better, −1 where less is, and 0 where neither. Overall has `parts`."""

    label: str
    bounds: tuple[float, float] | None = None
    better: int = 1
    decimals: int = 2
    is_share: bool = False
    parts: tuple[str, ...] = ()


@dataclass
class Source:
    """`kind` is metrics, judges or people. A reference reply has rows, but no entry in `outputs`."""

    kind: str
    measures: dict[str, Measure]
    conditions: list[str]
    rows: list[ScoreRow]
    outputs: dict[Place, Output]
    units: dict[Key, Hashable]
    study: Study | None = None
    # The same with translations joined, if languages may be pooled.
    shared_units: dict[Key, Hashable] = field(default_factory=dict)
    # The conditions in which a newer reply has replaced one that a study showed.
    replaced: list[str] = field(default_factory=list)

    @property
    def heading(self) -> dict[str, str | None]:
        return {"source": self.kind, "round": self.study.round.name if self.study else None}

    @property
    def correction(self) -> str:
        return "bh" if self.kind == "metrics" else "holm"

    @cached_property
    def study_notes(self) -> list[str]:
        assert self.study
        notes = caveats(self.study.round)
        if self.study.imported_from:
            notes.append("Its sampling, blinding and guidelines are not on record here, as it was imported.")
        if stale := stale_ids(self.study.round.project, self.outputs.values()):
            replies = counted(len(stale), scored.REPLIES)
            notes.append(f"Made from a text or labels that have changed since: {replies}.")
        if self.replaced:
            notes.append(
                f"Newer replies have replaced those that were rated in {', '.join(self.replaced)}. "
                "The metrics and the judges' means are of the newer ones."
            )
        return notes

    def groups(self, keep: Callable[[ScoreRow], bool] | None = None) -> dict[Cell, Group]:
        cells: dict[Cell, list[ScoreRow]] = defaultdict(list)
        for row in filter(keep, self.rows):
            cells[row.language, row.model or ""].append(row)
        groups = {cell: Group(cells[cell], self.units) for cell in sorted(cells)}
        if self.study and cells and len({row.language for row in self.rows}) > 1:
            pooled = Group((row for rows in cells.values() for row in rows), self.shared_units)
            return {(None, self.study.model): pooled, **groups}
        return groups


def place_of_row(row: ScoreRow) -> Place:
    return row.language, row.model, row.item, row.condition


def scales_in(schema: Schema) -> list[Question]:
    return [q for q in schema.questions if q.each_candidate and q.type == Type.SCALE]


def choice_in(schema: Schema) -> Question | None:
    """The question that says which reply a rater prefers."""
    return next((q for q in schema.questions if q.type in (Type.PICK, Type.RANK)), None)


def averaged(schema: Schema) -> list[str]:
    """The scales whose mean is OVERALL: those on which more is better, if they share a range."""
    rising = [scale for scale in scales_in(schema) if scale.better == "high"]
    fits = len(rising) > 1 and len({scale.points for scale in rising}) == 1
    return [scale.name for scale in rising] if fits and OVERALL not in schema.names else []


def _rubric(schema: Schema | None) -> tuple[dict[str, Measure], Callable[[Mapping], dict[str, float]]]:
    """The scales' measures, and a function that adds their mean to a rating."""
    found = {
        one.name: Measure(one.label["en"], (one.points[0], one.points[-1]), BETTER[one.better])
        for one in (scales_in(schema) if schema else ())
    }
    if names := averaged(schema) if schema else []:
        found[OVERALL] = Measure("Overall", found[names[0]].bounds, parts=tuple(names))

    def completed(values: Mapping[str, float]) -> dict[str, float]:
        if names and all(name in values for name in names):
            return {**values, OVERALL: fmean([values[name] for name in names])}
        return dict(values)

    return found, completed


def _shared_units(messages: Mapping[Key, tuple[str, str]]) -> dict[Key, Hashable]:
    """Items joined by any chain of repeats and translations. Each has its text, and its translations' key."""
    from scipy.cluster.hierarchy import DisjointSet

    links = DisjointSet(messages)
    first: dict[Hashable, Key] = {}
    for key, (text, shared) in messages.items():
        links.merge(key, first.setdefault((key[0], text_unit(text)), key))
        if shared:
            links.merge(key, first.setdefault(shared, key))
    return {key: least for members in links.subsets() for least in [min(members)] for key in members}


def _place(output: Output) -> Place:
    return output.item.language, output.model, output.item.key, output.condition


class Evidence:
    """All that a project has scored. Stale replies are left out, except where people rated them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        in_force = current_outputs(project).select_related("item").defer("prompt", "item__extra")
        self.in_force = list(in_force.order_by("pk"))
        self.stale = stale_ids(project, self.in_force)
        self.outputs = [output for output in self.in_force if output.pk not in self.stale]
        order = list(conditions_of(project))
        self.conditions = sorted({one.condition for one in self.outputs}, key=lambda c: place_of(c, order))
        messages: dict[Key, tuple[str, str]] = {
            (one.item.language, one.item.key): (one.message, one.item.parallel_id) for one in self.outputs
        }
        self.units: dict[Key, Hashable] = {key: text_unit(text) for key, (text, _) in messages.items()}
        self.shared_units = _shared_units(messages)

    def sources(self) -> list[Source]:
        return [source for source in (self.metrics, self.judges, *self.studies) if source.rows]

    @cached_property
    def _coverages(self) -> list[scored.Coverage]:
        return scored.coverage(self.project, self.outputs)

    @cached_property
    def gaps(self) -> list[str]:
        return scored.gaps(self.project, self.outputs, self._coverages)

    @cached_property
    def metrics(self) -> Source:
        scores = scored.merged(self._coverages, scored.imported(self.project), self.outputs)
        present = {name for values in scores.values() for name in values}
        direction = dict.fromkeys(scored.METRICS, 1) | {"entailment": -1, LENGTH: 0}
        found = {
            name: Measure(label, better=direction.get(name, 0), decimals=1 if name == LENGTH else 3)
            for name, label in scored.labels(self.project).items()
            if name in present
        }
        rows = [ScoreRow(*_place(one), None, scores[one.pk], words=one.words) for one in self.outputs]
        return self._source("metrics", found, rows, self.outputs)

    @cached_property
    def panel(self) -> list[Judge]:
        return judged.panel(self.project)

    @cached_property
    def judgements(self) -> dict[int, dict[int, dict[str, float] | None]]:
        return judged.judgements_of(self.panel, self.in_force)

    @cached_property
    def judges(self) -> Source:
        return self._judged(self.outputs, self.judgements)

    def judges_of(self, outputs: Sequence[Output]) -> Source:
        """For a study's replies, which may be in force no longer."""
        return self._judged(outputs, judged.judgements_of(self.panel, outputs))

    def _judged(self, outputs: Sequence[Output], judgements: Mapping[int, Mapping]) -> Source:
        found, completed = _rubric(self.panel[0].schema.parsed if self.panel else None)
        rows = [
            ScoreRow(*_place(output), judge.model, completed(values), words=output.words)
            for output in outputs
            for judge in self.panel
            if (values := judgements.get(judge.pk, {}).get(output.pk))
        ]
        return self._source("judges", found, rows, outputs)

    def _source(
        self, kind: str, found: dict[str, Measure], rows: list[ScoreRow], outputs: Iterable[Output]
    ) -> Source:
        by_place = {_place(output): output for output in outputs}
        used = {row.condition for row in rows}
        conditions = [name for name in self.conditions if name in used]
        return Source(kind, found, conditions, rows, by_place, self.units, None, self.shared_units)

    @cached_property
    def studies(self) -> list[Source]:
        studies = Study.objects.filter(round__in=Round.objects.of(self.project)).order_by("round")
        return [study_source(study) for study in studies.select_related("round__schema")]


def study_source(study: Study) -> Source:
    """A row for each rater and reply shown. The choice is 1 for the reply put first, and 0 for the others."""
    schema = study.round.schema.parsed
    (found, completed), choice = _rubric(schema), choice_in(schema)
    listed = {
        question.name: question
        for question in schema.questions
        if question.each_candidate and question.options
    }
    shown: dict[int, list[Candidate]] = defaultdict(list)
    candidates = Candidate.objects.filter(task__round=study.round).order_by("task", "pk")
    for candidate in candidates.select_related("task__item", "reply__output__item"):
        shown[candidate.task_id].append(candidate)

    given: dict[tuple[int, int], dict[int, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    votes = human_votes().filter(task__round=study.round).order_by("task", "rater")
    for task, rater, on, question, value in votes.values_list(
        "task", "rater", "candidate", "question", "value"
    ):
        if question in listed:
            chosen = value if isinstance(value, list) else [value]
            given[task, rater][on] |= {
                f"{question}={one}": float(one in chosen) for one in listed[question].domain
            }
        elif question in found:
            given[task, rater][on][question] = value
        elif choice and question == choice.name:
            for candidate in shown[task]:
                given[task, rater][candidate.pk][question] = float(candidate.label == ranked(value)[0])
    for name, asked in listed.items():
        for option in asked.options:
            label = f"{asked.label['en']}: {option.label['en']}"
            found[f"{name}={option.value}"] = Measure(label, (0, 1), better=0, is_share=True)
    if choice:
        found[choice.name] = Measure("First choice", (0, 1), is_share=True)

    def rows() -> Iterator[ScoreRow]:
        for (task, rater), by_candidate in given.items():
            pair = pair_name(study, [candidate.label for candidate in shown[task]])
            for one in shown[task]:
                place = one.task.language, study.model, one.task.item.key, one.label
                yield ScoreRow(
                    *place, str(rater), completed(by_candidate[one.pk]), pair, count_words(one.text)
                )

    every = [candidate for candidates in shown.values() for candidate in candidates]
    outputs = {_place(one.reply.output): one.reply.output for one in every if hasattr(one, "reply")}
    messages: dict[Key, tuple[str, str]] = {
        (one.task.language, one.task.item.key): (one.task.text, one.task.item.parallel_id) for one in every
    }
    units: dict[Key, Hashable] = {key: text_unit(text) for key, (text, _) in messages.items()}
    return Source(
        "people",
        found,
        study.conditions,
        list(rows()),
        outputs,
        units,
        study,
        _shared_units(messages),
        _replaced(study, every),
    )


def _replaced(study: Study, shown: Iterable[Candidate]) -> list[str]:
    """An imported study may bring texts of its own, which are tied to no output."""
    current = current_outputs(study.round.project).filter(model=study.model, item__tasks__round=study.round)
    rows = list(current.values_list("pk", "item", "condition", "text"))
    in_force, texts = {row[0] for row in rows}, {(item, normal(name)): text for _, item, name, text in rows}

    def differs(one: Candidate) -> bool:
        if hasattr(one, "reply"):
            return one.reply.output_id not in in_force
        text = texts.get((one.task.item_id, normal(one.label)))
        return text is not None and one.label != Study.REFERENCE and as_shown(text) != one.text

    gone = {one.label for one in shown if differs(one)}
    return [name for name in study.conditions if name in gone]


def ranked(vote: str | list[str]) -> tuple[str, ...]:
    """A pick or a ranking as the conditions chosen, best first."""
    return tuple(vote) if isinstance(vote, list) else (vote,)


def pair_name(study: Study, labels: Iterable[str]) -> str:
    """What tells apart the tasks of one message. Empty where a message has only one."""
    return " vs ".join(sorted(labels)) if study.design == Study.Design.PAIRS else ""
