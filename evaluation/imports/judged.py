"""Taking in the ratings of model judges that ran elsewhere."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from annotator import guidelines, projects, schema_files
from annotator.models import Rater
from counterscope.core.bulk import BATCH, Tick
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError
from counterscope.tables.table import Row, listed, quoted
from evaluation.designs import scales_in
from evaluation.imports.rows import Replies, Summary, each
from evaluation.imports.scores import same
from evaluation.judges import stored
from evaluation.models import Judge, Judgement
from generation.models import Output


def take_in(
    replies: Replies, source: str, questions: Mapping[str, str], summary: Summary, tick: Tick
) -> None:
    """A row with no scores is an answer that failed. All is written in one transaction."""
    project, table, scales = replies.project, replies.table, scales_in(schema_files.parse(source))
    if not scales:
        raise InputError("Judges rate on scales, and this schema has none.", field="schema")
    if lacking := [scale.name for scale in scales if scale.name not in questions]:
        raise InputError(
            f"{table.name} has no column for {listed(lacking)}, and a judge rates on every scale. Give a "
            "schema with just its scales, or import them as scores."
        )
    summary.ignored += [column for name, column in questions.items() if name not in {s.name for s in scales}]
    before, outputs = stored.state(project), each(replies.rows, replies.output)
    seated = {judge.model: judge for judge in stored.panel(project)}
    held = {name: dict(judge.judgements.values_list("key", "values")) for name, judge in seated.items()}
    new: dict[str, dict[str, Judgement]] = defaultdict(dict)

    def sift(given: tuple[Row, Output, dict[str, float]]) -> None:
        row, output, numbers = given
        if not replies.counts(row, output):
            summary.left_out += 1
            return
        name, key, values = (
            replies.needed(row, "rater", 500),
            Judgement.key_of(output.message, output.text),
            {},
        )
        for scale in scales if numbers else ():
            low, high, column = scale.points[0], scale.points[-1], questions[scale.name]
            if column not in numbers or not low - 1e-9 <= numbers[column] <= high + 1e-9:
                cause = f"expected a score from {low} to {high}. An answer that failed has none on any scale."
                raise InputError(f"{table.place(row.number, column)}: {cause}")
            values[scale.name] = numbers[column]
        known = new[name][key].values if key in new[name] else held.get(name, {}).get(key)
        if known is not None and (
            set(known) != set(values) or not all(same(known[n], values[n]) for n in known)
        ):
            cause = (
                "has other scores for a reply with this text and message, and a judge has one set for each."
            )
            raise replies.fault(row, "rater", f"{quoted(name)} {cause}")
        if known is None and name in seated and not seated[name].imported_from:
            cause = "is a judge that runs here, so ratings from elsewhere need another name."
            raise replies.fault(row, "rater", f"{quoted(name)} {cause}")
        if known is None:
            fault = "" if values else "The imported file has no scores for it."
            new[name][key] = Judgement(key=key, output=output, values=values, failed=not values, fault=fault)
        summary.added += key in new[name]
        summary.unchanged += key not in new[name]

    numbers = replies.numbers([questions[scale.name] for scale in scales])[1]
    each(zip(replies.rows, outputs, numbers, strict=True), sift)
    if summary.dry_run or not summary.added:
        return
    tick(len(outputs), len(outputs))
    with transaction.atomic():
        Project.objects.locked(project.pk)
        if stored.state(project) != before:
            raise Conflict("The judges' ratings changed during the import. Nothing was added; try again.")
        schema = next((judge.schema for judge in seated.values()), None) or projects.schema_version(
            project, source
        )
        for name, judgements in new.items():
            judge = seated.get(name) or Judge.objects.create(
                project=project,
                rater=Rater.objects.get_or_create(project=project, kind=Rater.Kind.MODEL, name=name[-200:])[
                    0
                ],
                model=name,
                method=Judge.IMPORTED,
                schema=schema,
                guidelines=guidelines.latest(project, schema.name),
                settings={"file": table.name},
            )
            for judgement in judgements.values():
                judgement.judge = judge
            Judgement.objects.bulk_create(judgements.values(), BATCH)
