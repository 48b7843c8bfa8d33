"""The methods, in sentences filled in from what was run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import PurePath

from django.db.models import Count, Exists, OuterRef

from annotator import estimates, gold
from annotator.agreement.caveats import piloted
from annotator.agreement.of_round import guideline_versions, pilots_before
from annotator.leaving import notes as left_out_notes
from annotator.models import Assignment, Item, ItemChange, Rater, Round
from annotator.schemas import Type
from counterscope.core.formats import counted, joined, language
from counterscope.core.models import Project
from counterscope.inference.checks import FLAGS
from evaluation.judges import stored as judged
from evaluation.metrics import stored as scored
from evaluation.models import Study
from evaluation.report.scores import Row
from evaluation.report.warnings import judges_left_out
from evaluation.sources import Evidence, Source, choice_in, scales_in
from generation.conditions import conditions_of
from generation.exports import SAMPLING, SENT_AS
from generation.flags import FLAG_NAMES
from generation.models import Experiment, Extraction, Extractor, Output

REPLIES = "reply,replies"
Tables = Mapping[str, Sequence[Row]]


def paragraphs(evidence: Evidence, tables: Tables, labels: Sequence[Row]) -> list[str]:
    project = evidence.project
    parts = [
        [*_data(project), *(one for round in gold.main_rounds(project) for one in _labels(round))],
        _statements(project, tables["validation"]),
        _generation(evidence),
        [*_metrics(evidence), *_judges(evidence, tables)],
        *(_study(source) for source in evidence.studies),
        _analysis(evidence, tables, labels),
    ]
    return [text for sentences in parts if (text := " ".join(sentences))]


def extractors_used(project: Project) -> list[Extractor]:
    """A name means the project's own extractor before a shared one."""
    used = Extraction.objects.filter(item__project=project).values("model")
    found = sorted(Extractor.objects.of(project).filter(name__in=used), key=lambda one: bool(one.project_id))
    return list({extractor.name: extractor for extractor in found}.values())


def _by_language(counts: Iterable[tuple[str, int]]) -> str:
    return joined(f"{number:,} in {language(code)}" for code, number in sorted(counts))


def _messages(counts: Mapping[str, int]) -> str:
    """From their numbers by language."""
    total = counted(sum(counts.values()), "message")
    return (
        f"{total} ({_by_language(counts.items())})" if len(counts) > 1 else f"{total} in {language(*counts)}"
    )


def _model(name: str) -> str:
    return f"the local model {PurePath(name).name}" if PurePath(name).is_absolute() else name


def _data(project: Project) -> Iterator[str]:
    items = Item.objects.of(project)
    if total := items.count():
        texts = items.values("language", "twin_key").distinct().count()
        counts = dict(items.values_list("language").annotate(Count("pk")))
        repeats = f", with {texts:,} distinct texts" if texts < total else ""
        yield f"The data are {_messages(counts)}{repeats}."


def _raters(round: Round, noun: str) -> str:
    answered = round.assignments.filter(state=Assignment.State.ANSWERED)
    kinds = Counter(kind for _, kind in answered.values_list("rater", "rater__kind").distinct())
    simulated = kinds.pop(Rater.Kind.SIMULATED, 0)
    who = [counted(kinds.total(), noun)] if kinds or not simulated else []
    who += [f"{counted(simulated, 'simulated rater')} (not people)"] if simulated else []
    each = list(answered.values_list("task__language").annotate(n=Count("rater", distinct=True)))
    return joined(who) + (
        f", {_by_language(each)}," if len(each) > 1 and kinds.total() + simulated > 1 else ""
    )


def _rules(round: Round) -> str:
    versions = joined(map(str, guideline_versions(round)))
    return f"schema {round.schema.name} version {round.schema.version}, guidelines version {versions}"


def _shortfall(round: Round) -> Iterator[str]:
    short = round.tasks.filter(answers__lt=round.overlap or 1).count()
    skips = round.assignments.filter(state=Assignment.State.SKIPPED).count()
    late = round.assignments.filter(state=Assignment.State.SURPLUS).count()
    found = [
        *([f"{counted(short, 'task')} with fewer answers than planned"] if short else []),
        *([counted(skips, "skip")] if skips else []),
        *([f"{counted(late, 'late answer')}, left out"] if late else []),
    ]
    if found:
        yield f"The round had {joined(found)}."
    yield from left_out_notes.sentences(round)


def _labels(round: Round) -> Iterator[str]:
    if not (labelled := round.tasks.filter(answers__gt=0).count()):
        return
    pilots = [pilot for pilot in pilots_before(round) if pilot.tasks.filter(answers__gt=0).exists()]
    opening = f"After {counted(len(pilots), 'pilot')}, in" if pilots else "In"
    yield (
        f"{opening} the round “{round.name}”, {_raters(round, 'annotator')} labelled "
        f"{counted(labelled, 'message')}, with {counted(round.overlap or 1, 'answer')} planned for each "
        f"({_rules(round)})."
    )
    if seen := piloted(round):
        yield f"Of these messages, {seen:,} had also been in a pilot."
    yield from _shortfall(round)
    sources = dict(round.gold.values_list("source").annotate(Count("pk")))
    if round.overlap == 1:
        yield "With one answer for each message, that answer is the gold, and agreement cannot be measured."
    else:
        # A task has no rows of gold until it has its answers.
        asked = sum(question.gold != "none" for question in round.schema.parsed.questions)
        pending = sources.get("pending", 0) + asked * round.tasks.filter(gold=None).count()
        yield (
            f"The gold is {_gold_rule(round)}; {counted(sources.get('adjudicated', 0), 'question')} went by "
            f"an adjudicator's decision, and {pending:,} remained undecided."
        )
        yield from estimates.rule_sentences(round)


def _gold_rule(round: Round) -> str:
    questions = [question for question in round.schema.parsed.questions if question.gold != "none"]
    rules = []
    if any(question.type != Type.SCALE for question in questions):
        rules.append("the majority vote" if round.gold_rule == Round.Rule.MAJORITY else "a model's estimate")
    for centre in ("mean", "median"):
        if names := [f"“{question.name}”" for question in questions if question.gold == centre]:
            rules.append(f"the {centre} for {joined(names)}")
    return ", and ".join(rules) or "not derived"


def _statements(project: Project, validation: Sequence[Row]) -> Iterator[str]:
    if not (stated := Item.objects.of(project).exclude(implied_statement="")).exists():
        return
    extractors = {extractor.name: extractor for extractor in extractors_used(project)}
    imported_since = ItemChange.objects.filter(
        item=OuterRef("item"),
        field="implied_statement",
        cause__startswith="Imported",
        created_at__gt=OuterRef("created_at"),
    )
    written = Extraction.objects.filter(~Exists(imported_since), item__in=stated).exclude(statement="")
    origins = []
    for name, number in written.values_list("model").annotate(Count("pk")).order_by("model"):
        how = ""
        if one := extractors.get(name):
            recipe = one.recipe
            how = (
                f" ({recipe['base']}, fine-tuned on {counted(sum(one.pairs.values()), 'pair')} for "
                f"{counted(recipe['epochs'], 'epoch')}, in batches of {recipe['batch_size']}, at a learning "
                f"rate of {recipe['learning_rate']:g}, with seed {recipe['seed']})"
            )
        origins.append(f"{number:,} extracted by {_model(name)}{how}")
    if others := stated.count() - written.count():
        origins.append(f"{others:,} supplied with the data")
    yield f"There are {counted(stated.count(), 'implied statement')}: {joined(origins)}."
    changed, accepted = (sum(row[key] for row in validation) for key in ("changed", "accepted"))
    if changed + accepted:
        what = f"the statement or message of {changed:,}" if changed else "nothing"
        yield f"Validation settled {counted(changed + accepted, 'item')}, and changed {what}."
    else:
        yield "They were not validated."


def _settings(output: Output) -> str:
    given = {name: output.settings.get(name, output.settings.get(SENT_AS.get(name))) for name in SAMPLING}
    words = {"top_p": "top-p {}", "max_new_tokens": "at most {} new tokens"}
    said = [
        words.get(name, f"{name.replace('_', ' ')} {{}}").format(value)
        for name, value in given.items()
        if value is not None
    ]
    revision = [f"revision {output.revision.removeprefix('sha256:')[:12]}"] if output.revision else []
    return ", ".join([*(["imported"] if output.source_id else []), *revision, *said])


def _generation(evidence: Evidence) -> Iterator[str]:
    if not (outputs := evidence.outputs):
        return
    by_model = defaultdict(list)
    for output in outputs:
        by_model[output.model].append(output)
    models = [
        f"{_model(model)} in {joined(map(language, sorted({one.item.language for one in made})))} "
        f"({', or '.join(sorted(set(map(_settings, made))))})"
        for model, made in sorted(by_model.items())
    ]
    items = {output.item_id: output.item.language for output in outputs}
    yield (
        f"We analysed {counted(len(outputs), REPLIES)} to {_messages(Counter(items.values()))}, "
        f"written by {joined(models, '; ')}."
    )

    # As they were when they ran. An imported condition means whatever its maker meant.
    generated = {output.condition for output in outputs if not output.source_id}
    ran = Experiment.objects.of(evidence.project).order_by("pk")
    about = {name: one.description for name, one in conditions_of(evidence.project).items()}
    about |= {name: one.description for experiment in ran for name, one in experiment.templates.items()}
    conditions = [
        f"{name} ({text[0].lower()}{text[1:]})" if name in generated and (text := about.get(name)) else name
        for name in evidence.conditions
    ]
    yield f"The conditions were {joined(conditions, '; ' if generated else ', ')}."
    in_force = {output.pk for output in outputs}
    for experiment in ran:
        if not in_force.isdisjoint(experiment.outputs.values_list("pk", flat=True)):
            yield from _selection(experiment)
    flags = Counter(flag for output in outputs for flag in output.flags)
    if raised := [f"{flags[flag]:,} as “{FLAG_NAMES[flag].lower()}”" for flag in FLAGS if flags[flag]]:
        yield f"Automatic checks flagged {joined(raised)}; these were kept."
    if evidence.stale:
        yield (
            f"We left out {counted(len(evidence.stale), REPLIES)} whose message or labels had changed since."
        )


def _selection(experiment: Experiment) -> Iterator[str]:
    chosen, name = experiment.selection, f"experiment “{experiment.name}”"
    if ids := chosen.get("ids"):
        yield f"The {name} was limited to a list of {counted(len(set(ids)), 'id')}."
    if experiment.left_out:
        reasons = (f"{one['count']:,} for the reason “{one['reason']}”" for one in experiment.left_out)
        yield f"The {name} left messages out: {joined(reasons, '; ')}."
    opening = "Of those that remained" if experiment.left_out else f"For the {name}"
    taken = counted(experiment.subjects.count(), "message")
    if chosen.get("sample"):
        yield f"{opening} we drew {taken}, stratified by target (seed {chosen['sample_seed']})."
    elif chosen.get("limit"):
        yield f"{opening} we took the first {taken}, not a random sample."


def _metrics(evidence: Evidence) -> Iterator[str]:
    if not evidence.outputs:
        return
    if signatures := scored.signatures(evidence.project):
        # The signatures are also the export's `computed_by`, which stays the same from version to version.
        said = joined(signatures.values(), "; ").replace("and synonyms in no language", "without synonyms")
        yield f"We computed {said}."
    if (brought := scored.imported(evidence.project)).files:
        origins = (f"{name} from {joined(files)}" for name, files in brought.files.items())
        yield f"These scores were computed elsewhere, and imported: {joined(origins, '; ')}."
        if brought.computed_by:
            yield f"The files describe them as {joined(brought.computed_by, '; ')}."
    if signatures or brought.files:
        yield from evidence.gaps
    yield (
        "Length is in words. The duplicate rate is the share of replies that repeat an earlier one "
        "exactly, and the repetition rate is that of Cettolo et al. (2014); both count each distinct "
        "message once."
    )


def _judges(evidence: Evidence, tables: Tables) -> Iterator[str]:
    if evidence.judges.rows:
        scales = scales_in(evidence.panel[0].schema.parsed)
        rated = Counter(row.rater for row in evidence.judges.rows)
        judges = [
            f"{judged.describe(one)} rated {counted(rated[one.model], REPLIES)}" for one in evidence.panel
        ]
        blind = "" if any(one.imported_from for one in evidence.panel) else ", blind to model and condition"
        yield (
            f"Model judges scored {joined(scale.label['en'].lower() for scale in scales)}{blind}: "
            f"{joined(judges, '; ')}."
        )
    if failed := sum(row["failed"] for row in tables["judges"]):
        yield f"We left out {counted(failed, 'answer')} that could not be read."
    if own := sorted({judge for row in tables["own_model"] for judge in row["judges"]}):
        yield f"{joined(map(_model, own))} also wrote replies that it judged."
    if left_out := judges_left_out(evidence):
        yield f"We also ran {joined(map(_model, left_out))} as a judge, and left those scores out."


def _study(source: Source) -> Iterator[str]:
    assert source.study
    study, round = source.study, source.study.round
    if not (answers := round.assignments.filter(state=Assignment.State.ANSWERED).count()):
        return
    schema = round.schema.parsed
    asked = []
    if each := [question.label["en"].lower() for question in schema.questions if question.each_candidate]:
        asked.append(f"assessed each reply ({', '.join(each)})")
    if choice := choice_in(schema):
        how = "ranked the best" if choice.type == "rank" else "picked the best"
        asked.append("picked the better of each pair" if study.design == Study.Design.PAIRS else how)
    drawn = _messages(Counter(str(code) for code, _ in source.units))
    texts = len({(code, unit) for (code, _), unit in source.units.items()})
    repeats = [f"Its tests count each text shown once, which leaves {texts:,}."] * (texts < len(source.units))
    if study.imported_from:
        yield (
            f"The ratings of the study “{round.name}” were collected elsewhere, and imported from "
            f"{study.imported_from}. In it {_raters(round, 'rater')} {joined(asked)}, giving "
            f"{counted(answers, 'answer')} on {drawn}, with the "
            f"replies of {_model(study.model)} in the conditions {joined(study.conditions)}."
        )
        yield from [*repeats, *source.study_notes]
        return
    made = ", or ".join(sorted(set(map(_settings, source.outputs.values()))))
    yield (
        f"For the study “{round.name}” we drew a stratified sample (seed {round.seed}) of {drawn}, with the "
        f"replies of {_model(study.model)} ({made}) in the conditions {joined(study.conditions)}."
    )
    if pool := {one["language"]: one["pool"]["messages"] for one in study.sample.get("languages", ())}:
        yield f"It was drawn from {_messages(pool)} that had all those replies."
    yield from repeats
    if left_out := study.sample.get("left_out"):
        reasons = (f"{sum(one['items'].values()):,} for the reason “{one['reason']}”" for one in left_out)
        yield f"Some could not be drawn: {joined(reasons, '; ')}."
    rated = round.tasks.filter(answers__gt=0).values("item").distinct().count()
    yield (
        "On a screen that hid model and condition and balanced their positions, "
        f"{_raters(round, 'evaluator')} {joined(asked)}, under {_rules(round)}. They gave "
        f"{counted(answers, 'answer')} on {counted(rated, 'message')}, with {round.overlap or 1:,} planned "
        "for each task."
    )
    if skips := round.assignments.filter(state=Assignment.State.SKIPPED).count():
        yield f"They skipped {counted(skips, 'time')}."
    yield from source.study_notes
    if sentence := study.detectable.get("sentence"):
        yield f"As planned: {sentence[0].lower()}{sentence[1:]}"


def _analysis(evidence: Evidence, tables: Tables, labels: Sequence[Row]) -> Iterator[str]:
    if tests := tables["tests"]:
        used_in: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for test in tests:
            place = tuple(test[key] for key in ("source", "round", "language", "model", "family"))
            used_in[place][f"{test['a']}–{test['b']}"] = None
        families = {frozenset(family): family for family in used_in.values()}
        ways = {
            "exact": "from all sign flips for up to 50 messages",
            "normal": "from the normal approximation, corrected for ties, for more than 50 messages",
        }
        used = [text for name, text in ways.items() if any(test["method"] == name for test in tests)]
        kinds = {test["source"] for test in tests}
        corrections = [
            *(
                ["by Holm's method within each language, model and scale for ratings"]
                if kinds - {"metrics"}
                else []
            ),
            *(
                ["by Benjamini–Hochberg over all metrics of a language and model, length apart"]
                if "metrics" in kinds
                else []
            ),
        ]
        yield (
            "The unit of analysis is the message: raters were averaged first, then repeats of a text, and "
            "translations where languages are pooled. We compared conditions by two-sided Wilcoxon "
            "signed-rank tests with Pratt's treatment of "
            f"zeros{', taking p ' + joined(used) if used else ''}. We corrected p {joined(corrections)}, at "
            "the 0.05 level, within each of these families: "
            f"{'; '.join(', '.join(family) for family in families.values())}. Effect sizes are "
            "matched-pairs rank-biserial correlations, and intervals are 95% and not corrected. The effect "
            "at equal length is the intercept of the difference in score on the difference in log(1 + "
            "words), with HC3 errors."
        )
    if tables["preferences"]:
        yield (
            "Strengths are Plackett–Luce (for pairs, Bradley–Terry) estimates. Their intervals, and those "
            "of the shares, are Wilson's at the effective sample size, with the message as the unit."
        )
    if rows := [row for row in tables["alternative_annotator"] if row["winning_rate"] is not None]:
        yield (
            "We applied the alternative annotator test (Calderon et al. 2025) over messages, with ε = "
            f"{rows[0]['epsilon']:g}."
        )
    if any(row["weight"] for row in tables["prediction_powered"]):
        yield (
            "We corrected the judges' means by prediction-powered inference (PPI++), with the larger of "
            "its own variance and a jackknife's."
        )
    alphas = [
        *tables["agreement"],
        *(row for one in labels for row in one["results"] + one["across_languages"]),
    ]
    if any(row["alpha"] is not None for row in alphas):
        yield f"Agreement is Krippendorff's α (krippendorff {version('krippendorff')})."
    yield (
        f"The analysis ran in Counterscope {version('counterscope')}, with scipy {version('scipy')} and the "
        f"seed {evidence.project.seed}."
    )
