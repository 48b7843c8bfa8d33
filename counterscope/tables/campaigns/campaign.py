"""What the exports of all tools come to."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from counterscope.errors import FileFaults
from counterscope.tables import limits
from counterscope.tables.columns import squashed
from counterscope.tables.json_records import Unreadable, cell_text
from counterscope.tables.table import Record, Table, refuse

# Where a task's own data names its item, in the order tried.
ID_NAMES = ("item", "item_id", "id", "post_id", "instance_id", "text_id", "tweet_id", "doc_id", "key")
LANGUAGE_NAMES = ("language", "lang")
FIELDS = ("item", "rater", "language", "comment")


class Campaign(Table):
    """The answers. `items` has the messages, if the export does, and `notes` says what was left out.

    `questions` gives each one's type where the tool says it: "multi", "scale" or "text", and else "".
    `numbered` says that some item is known only by the tool's own id.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[str],
        records: Callable[[], Iterator[Record]],
        unit: str,
        *,
        questions: Mapping[str, str],
        items: Table | None,
        notes: list[str],
        numbered: bool,
    ) -> None:
        super().__init__(name, columns, records, unit)
        self.questions, self.items, self.notes, self.numbered = questions, items, notes, numbered


def named(data: Mapping[str, Any], names: Sequence[str]) -> str | None:
    """The key of the first of these names that has a plain value."""
    keys = {squashed(key): key for key, value in data.items() if isinstance(value, str) and value.strip()}
    return next((keys[squashed(name)] for name in names if squashed(name) in keys), None)


class Collector:
    """Gathers an export's items and answers. Each keeps the number of the record that it came from."""

    def __init__(self, name: str, tool: str, unit: str) -> None:
        self.name, self.tool, self.unit = name, tool, unit
        self.items: dict[str, tuple[int, dict[str, str]]] = {}
        self.answers: list[tuple[int, dict[str, str], dict[str, str]]] = []
        self.questions: dict[str, str] = {}
        self.left_out: Counter[str] = Counter()
        self.faults: list[str] = []
        self.numbered = False

    def fault(self, number: int, cause: str) -> None:
        self.faults.append(f"{self.name}, {self.unit} {number}: {cause}")
        if len(self.faults) >= limits.FAULTS:
            raise FileFaults(self.faults)

    def read(self, number: int, record: Any, add: Callable[[int, Any], None]) -> None:
        """Let `add` take a record, which may hold anything in place of what the tool writes."""
        if number > limits.ROWS:
            raise refuse(self.name, f"there are more than {limits.ROWS:,} rows. Split the file.")
        try:
            if isinstance(record, str):
                raise Unreadable(record)
            add(number, record)
        except Unreadable as error:
            self.fault(number, str(error))
        except (AttributeError, KeyError, TypeError):
            self.fault(number, f"the file is an export of {self.tool}, but this part is not laid out as one.")

    def item(self, number: int, data: Mapping[str, Any], own_id: Any = None) -> dict[str, str]:
        """Note a message, and return the cells that name it. An id in its data comes before the tool's."""
        key, language = named(data, ID_NAMES), named(data, LANGUAGE_NAMES)
        self.numbered |= key is None
        which = {"item": cell_text(data[key] if key else own_id)}
        which |= {"language": str(data[language])} if language else {}
        rest = {name: cell_text(value) for name, value in data.items() if name not in (key, language)}
        # The others would be taken for the id in its place.
        cells = {f"file_{name}" if squashed(name) in ("id", "item") else name: rest[name] for name in rest}
        cells = which | {name: cell for name, cell in cells.items() if name not in which}
        # An item that comes again with other data stays, for the import to show the conflict.
        self.items.setdefault(repr(cells), (number, cells))
        return which

    def answer(
        self, number: int, which: Mapping[str, str], rater: str, values: Mapping[str, Any], comment: str = ""
    ) -> None:
        cells = {}
        for question, value in values.items():
            several = isinstance(value, list) and len(value) > 1
            if isinstance(value, list) and any("|" in cell_text(one) for one in value):
                raise Unreadable(f"a choice of “{question}” holds |, which joins several choices. Rename it.")
            self.questions[question] = self.questions.get(question) or ("multi" if several else "")
            if text := cell_text(value):
                cells[question] = text
        if cells:
            self.answers.append((number, {**which, "rater": rater, "comment": comment}, cells))

    def campaign(self) -> Campaign:
        if self.faults:
            raise FileFaults(self.faults)
        fields = [name for name in FIELDS if name in FIELDS[:2] or any(a[1].get(name) for a in self.answers)]
        answered = {question for _, _, cells in self.answers for question in cells}
        columns = {
            question: f"{question}_answer" if squashed(question) in FIELDS else question
            for question in self.questions
            if question in answered
        }

        def answers() -> Iterator[Record]:
            for number, about, cells in self.answers:
                yield (
                    number,
                    [*(about.get(name, "") for name in fields), *(cells.get(q, "") for q in columns)],
                )

        notes = [f"Read as an export of {self.tool}."]
        notes += [f"Left out: {what} ({number:,})." for what, number in self.left_out.items() if number]
        return Campaign(
            self.name,
            [*fields, *columns.values()],
            answers,
            self.unit,
            questions={column.strip(): self.questions[question] for question, column in columns.items()},
            items=self._items(),
            notes=notes,
            numbered=self.numbered,
        )

    def _items(self) -> Table | None:
        names = list(dict.fromkeys(name for _, cells in self.items.values() for name in cells))
        if not set(names) - set(FIELDS):
            return None

        def records() -> Iterator[Record]:
            return ((number, [cells.get(n, "") for n in names]) for number, cells in self.items.values())

        return Table(self.name, names, records, self.unit)
