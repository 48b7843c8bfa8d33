"""Checks a file of answers against the project: its questions, its items and each answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from annotator import schema_files
from annotator.imports import derived_schema, item_rows
from annotator.imports.item_sorting import Fill, New, Sorter, Summary
from annotator.imports.published_labels import Spellings, with_item_keys
from annotator.items import ItemFinder
from annotator.models import Item, Rater
from annotator.raters import raters_by_name
from annotator.schemas import Schema, Type
from annotator.values import Values, clean, clean_text, from_cell
from counterscope.core.digests import folded
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.answer_layouts import VALUE
from counterscope.tables.answers import AnswerRow, Answers, read_answers
from counterscope.tables.campaigns.campaign import Campaign
from counterscope.tables.columns import match_columns, normal
from counterscope.tables.languages import UNNAMED, parse_language
from counterscope.tables.masking import masked
from counterscope.tables.table import Record, Table, contrasted, listed, quoted

# An item's id and language, which name it before it is stored.
Key = tuple[str, str]
# Not "hs" or "hate_speech", which among answers may as well be a question.
TEXTS_BESIDE_ANSWERS = ("message", "post", "tweet")


@dataclass(frozen=True)
class Options:
    """How to read the file. Another tool's export needs neither `add_items` nor `own_questions`."""

    questions: Sequence[str] = ()
    # The one person whose answers a file with no rater column holds.
    rater: str = ""
    raters_in_rows: bool = False
    join_rows: bool = False
    add_items: bool = False
    own_questions: bool = False
    language: str = ""
    mask: bool = False
    # The file's spellings of values, as `Spellings` takes them.
    values: Sequence[str] = ()


@dataclass(slots=True)
class Answer:
    row: AnswerRow
    item: Key
    rater: Rater
    values: Values


@dataclass
class Reading:
    """`schema` is the YAML of the file's own questions, where the project is to take them."""

    answers: list[Answer] = field(default_factory=list)
    # The items that the project has already.
    ids: dict[Key, int] = field(default_factory=dict)
    changes: list[New | Fill] = field(default_factory=list)
    items: Summary = field(default_factory=Summary)
    schema: str | None = None
    # The round that the file says it is from, if it does.
    rounds: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read(
    project: Project, table: Table, mapping: Mapping[str, str], schema: Schema, options: Options
) -> Reading:
    reading = Reading(notes=list(table.notes) if isinstance(table, Campaign) else [])
    language = parse_language(options.language) if options.language else ""
    given = mapping
    if options.rater and not isinstance(table, Campaign) and Item.objects.of(project).exists():
        only = project.languages[0] if len(project.languages) == 1 else ""
        keyed = with_item_keys(table, mapping, schema.names, language or only, reading.notes)
        table, mapping = keyed or (table, mapping)
    text = {name: column for name, column in mapping.items() if normal(name) == "text"}
    mapping = {name: column for name, column in mapping.items() if normal(name) != "text"}
    empty, rows = not Item.objects.of(project).exists(), table
    known = () if options.own_questions else schema.names
    beside = [name for name in TEXTS_BESIDE_ANSWERS if name not in known]
    if isinstance(table, Campaign):
        column = _text_column(table.items, item_rows.ALIASES["text"], text) if table.items else None
        # Only the texts can show that a tool's numbers are those of the project's items.
        if table.items and not column and (not options.add_items if empty else table.numbered and not text):
            match_columns(table.items, {"text": ()}, required=["text"])
    else:
        wanted = options.add_items or empty or text
        column = _text_column(table, beside, text) if wanted else None
        mapping |= {column: ""} if column else {}
    if options.rater:
        if isinstance(table, Campaign) or "rater" in [*map(normal, table.columns), *map(normal, mapping)]:
            raise InputError(f"{table.name} names its raters itself.", field="rater")
        rows = table.with_columns({"rater": options.rater})
    found = read_answers(
        rows,
        mapping,
        questions=options.questions,
        raters_in_rows=options.raters_in_rows,
        join_rows=options.join_rows,
        known=known,
    )
    for row in found.rows:  # as an import of items reads such an id
        if item_rows.QUOTED_ID.fullmatch(row.item):
            row.item = row.item[1:-1]
    reading.rounds = found.rounds
    if len(found.rounds) > 1:
        raise InputError(f"{table.name} holds the rounds {listed(found.rounds)}. Import one at a time.")
    if found.left_out:
        reading.notes.append(f"Left out, as the file marks them as not counted: {found.left_out:,}.")
    if not any(row.values for row in found.rows):
        raise InputError(" ".join([f"{table.name} holds no answers.", *reading.notes]))
    if empty and not options.own_questions and _is_foreign(project, table, found, schema):
        return read(project, table, given, schema, replace(options, own_questions=True, add_items=True))
    if options.own_questions and not options.questions and found.columns:
        unread = [c for c in table.columns if normal(c) == "target" and c not in found.columns.values()]
        reading.notes += [
            f"Not taken for a question: {quoted(name)}. If it is one, list the questions (--questions)."
            for name in unread
        ]
    schema, questions = _questions(project, table, found, schema, options, reading)

    finder = ItemFinder(project, (row.item for row in found.rows))
    fallback = project.languages[0] if len(project.languages) == 1 else UNNAMED
    source, columns = None, {"text": column or "text"} | item_rows.NO_THREADS
    if isinstance(table, Campaign) and column:
        source = table.items
    elif column or options.add_items or (empty and isinstance(table, Campaign)):
        source, columns = _items_named(table, found, column, finder), {}
    if source and any(source.sound_rows([])):
        sorter = Sorter(project, [source], columns, language, mask=options.mask, fallback=fallback)
        reading.changes, reading.items = list(sorter.changes()), sorter.summary
        reading.notes += _notes_on_items(reading)
    elif not text and not isinstance(table, Campaign):
        _check_texts(table, found, _text_column(table, beside, {}), finder, language)
    spellings = Spellings(options.values, schema)
    for row in found.rows if options.values else ():
        cells = ((column, cell) for column, cell in row.values.items() if column in questions)
        respelt = {column: spellings.respell(schema[questions[column]], cell) for column, cell in cells}
        row.values = {column: cell for column, cell in respelt.items() if cell}
    _check(project, table, found, schema, questions, finder, language, reading)
    return reading


def _is_foreign(project: Project, table: Table, found: Answers, schema: Schema) -> bool:
    """Whether a table answers none of the questions, in a project that could take the table's own."""
    names = {
        name for column in found.questions for name in (normal(column), derived_schema.question_name(column))
    }
    return (
        not isinstance(table, Campaign)
        and not names & set(schema.names)
        and derived_schema.can_replace(project)
    )


def _text_column(table: Table, aliases: Sequence[str], mapping: Mapping[str, str]) -> str | None:
    return match_columns(table, {"text": aliases}, mapping).get("text")


def _items_named(table: Table, found: Answers, column: str | None, finder: ItemFinder) -> Table:
    """The answers' items, each with the file's text. Without one, those that the project lacks."""
    texts = {number: cells[column] for number, cells in table.rows()} if column else {}
    distinct: dict[tuple[str, str, str], int] = {}
    for row in found.rows:
        distinct.setdefault((row.item, row.language or "", texts.get(row.number, "")), row.number)
    with_text = {(key, language) for key, language, text in distinct if text.strip()}

    def records() -> Iterator[Record]:
        for (key, language, text), number in distinct.items():
            known = any(language in ("", item.language) for item in finder.with_key(key))
            if text.strip() or not (known or (key, language) in with_text):
                yield number, [key, language, text if text.strip() else item_rows.no_text(key)]

    return Table(table.name, ["id", "language", "text"], records, table.unit)


def _check_texts(table: Table, found: Answers, column: str | None, finder: ItemFinder, language: str) -> None:
    """Another file's ids may be those of other messages here. Case, spacing and masking do not count."""
    if column is None:
        return
    texts, faults = {number: cells[column] for number, cells in table.rows()}, []
    for number, key, code in dict.fromkeys((row.number, row.item, row.language) for row in found.rows):
        items = [item for item in finder.with_key(key) if (code or language) in ("", item.language)]
        if len(items) != 1 or texts[number].strip() in ("", items[0].text):
            continue
        item = items[0]
        former = item.changes.filter(field="text").values_list("old", flat=True).iterator()
        alike = (folded(masked(text)) == folded(masked(texts[number])) for text in chain([item.text], former))
        if item.text != item_rows.no_text(key) and not any(alike):
            ours, theirs = contrasted(item.text, texts[number])
            faults.append(
                f"{table.place(number, column)}: {quoted(key)} has the text {ours}, and the file has "
                f"{theirs}. If it is the same item, map text= to nothing."
            )
            if len(faults) >= limits.FAULTS:
                break
    if faults:
        raise FileFaults(faults)


def _notes_on_items(reading: Reading) -> list[str]:
    rows = [change.row for change in reading.changes if isinstance(change, New)]
    notes = reading.items.warnings()
    if bare := sum(row.fields["text"] == item_rows.no_text(row.key) for row in rows):
        notes.append(f"Items with no text: {bare:,}. An import of items fills them in, by id.")
    if UNNAMED in reading.items.languages:
        notes.append(f"No language is named, so the new items have the code “{UNNAMED}”.")
    return notes


def _questions(
    project: Project, table: Table, found: Answers, schema: Schema, options: Options, reading: Reading
) -> tuple[Schema, dict[str, str]]:
    """The schema to check the answers by, and the question in each column."""
    questions: dict[str, str] = {}
    for column in found.questions:
        names = (normal(column), derived_schema.question_name(column))
        if name := next(
            (one for one in names if one in schema.names and one not in questions.values()), None
        ):
            questions[column] = name
    if found.questions == [VALUE] and len(schema.questions) == 1 and not options.own_questions:
        questions = {VALUE: schema.names[0]}
    answered = [column for column in found.questions if any(column in row.values for row in found.rows)]
    ignored = [column for column in found.questions if column not in questions]
    unused = derived_schema.can_replace(project)
    if options.own_questions and not unused and set(ignored) & set(answered):
        raise InputError(
            "A file's questions can replace only a built-in schema that has not been edited or used. "
            "Import into a new project, or map the columns as QUESTION=COLUMN.",
            field="own_questions",
        )
    if unused and (options.own_questions or (isinstance(table, Campaign) and not questions)):
        types = table.questions if isinstance(table, Campaign) else {}
        given = [row.values for row in found.rows if row.values]
        reading.schema = derived_schema.derive(table.name, answered, given, types)
        own = schema_files.parse(reading.schema)
        reading.notes.append(
            f"The file's questions take the place of the schema “{schema.name}”: {listed(own.names)}."
        )
        return own, {column: derived_schema.question_name(column) for column in answered}
    # A column that is ignored beside a question that is missing is most likely that question, misspelt.
    absent = [name for name in schema.names if name not in questions.values()]
    if ignored and absent:
        own_ones = " To use the file's own questions, ask for them (--own-questions)." if unused else ""
        raise InputError(
            f"{table.name}: the columns {listed(ignored)} are not questions, and {listed(absent)} "
            f"have no column. Map them as QUESTION=COLUMN, or remove the columns."
            f" To import some questions alone, name them (--questions).{own_ones}"
        )
    optional = [schema[name] for name in absent if schema[name].optional]
    if lists := [one.name for one in optional if one.type == Type.MULTI]:
        reading.notes.append(f"With no column, and so counted as nothing ticked: {listed(lists)}.")
    if blanks := [one.name for one in optional if one.type != Type.MULTI and one.gold != "none"]:
        reading.notes.append(f"With no column, and so counted as votes for no answer: {listed(blanks)}.")
    if ignored:
        reading.notes.append(f"Left out, as no questions of the project: {listed(ignored)}.")
    return schema, questions


def _check(
    project: Project,
    table: Table,
    found: Answers,
    schema: Schema,
    questions: Mapping[str, str],
    finder: ItemFinder,
    language: str,
    reading: Reading,
) -> None:
    new = [change.row for change in reading.changes if isinstance(change, New)]
    coming = {(row.key, code): (row.key, row.language) for row in new for code in ("", row.language)}
    raters = raters_by_name(project)
    faults: list[str] = []
    rows_of: dict[tuple[Key, str], AnswerRow] = {}

    def item_of(row: AnswerRow) -> Key:
        if key := coming.get((row.item, row.language or language)):
            return key
        try:
            item = finder.find(row.item, row.language or language)
        except InputError as error:
            hint = " Import the items first, or have them added (--add-items)."
            raise InputError(f"{error}{'' if faults or finder.with_key(row.item) else hint}") from None
        reading.ids[item.key, item.language] = item.pk
        return item.key, item.language

    # Our exports, which name each rater's kind, have a row only where someone answered.
    may_be_blank = all(question.optional or question.parent for question in schema.questions)
    for row in found.rows:
        cells = {questions[column]: cell for column, cell in row.values.items() if column in questions}
        if not cells and not (may_be_blank and row.rater_kind):
            continue
        try:
            item = item_of(row)
            typed = row.typed or {}
            parsed = {name: from_cell(schema[name], typed.get(cell, cell)) for name, cell in cells.items()}
            values, row.comment = clean(schema, parsed, partial=True), clean_text(row.comment, "comment")
            if row.rater_kind == Rater.Kind.MODEL:
                raise InputError("this is a model's answer, and those never count as a person's.")
            if len(row.rater) > 200:
                raise InputError("a rater's name has at most 200 characters.")
            kind = Rater.Kind.SIMULATED if row.rater_kind == Rater.Kind.SIMULATED else Rater.Kind.IMPORTED
            if (name := row.rater.casefold()) not in raters:
                raters[name] = Rater(project=project, kind=kind, name=row.rater)
            if (other := rows_of.setdefault((item, raters[name].name.casefold()), row)) is not row:
                raise InputError(f"{table.unit} {other.number} has this rater's answer on this item too.")
        except InputError as error:
            faults.append(f"{table.place(row.number)}: {error}")
            if len(faults) >= limits.FAULTS:
                break
        else:
            reading.answers.append(Answer(row, item, raters[name], values))
    if faults:
        raise FileFaults(faults)
    if not reading.answers:
        raise InputError(f"{table.name} holds no answers.")
