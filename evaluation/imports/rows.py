"""What the imports of ratings and of scores share: finding the reply that a row is about."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from annotator.items import ItemFinder
from annotator.models import Item
from counterscope.core.bulk import batches
from counterscope.core.formats import counted
from counterscope.core.models import Project
from counterscope.errors import FileFaults, InputError
from counterscope.tables import limits
from counterscope.tables.columns import normal
from counterscope.tables.languages import parse_language
from counterscope.tables.scores import read_scores
from counterscope.tables.table import Row, Table, listed, quoted
from generation.models import Output
from generation.outputs import current_outputs, stale_ids

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Summary:
    """`left_out` counts rows; `ignored` names the columns that nothing was taken from."""

    noun: str
    added: int = 0
    unchanged: int = 0
    left_out: int = 0
    ignored: list[str] = field(default_factory=list)
    round: str | None = None
    dry_run: bool = False

    def sentence(self) -> str:
        where = f" in the study “{self.round}”" if self.round else ""
        parts = [f"{counted(self.added, self.noun)} {'to add' if self.dry_run else 'added'}{where}"]
        parts += [f"{self.unchanged:,} already there"] * bool(self.unchanged)
        parts += [f"{counted(self.left_out, 'row')} left out"] * bool(self.left_out)
        return f"{', '.join(parts)}." + f" Columns not read: {listed(self.ignored)}." * bool(self.ignored)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "noun"} | {
            "summary": self.sentence()
        }


def each(things: Iterable[T], read: Callable[[T], R]) -> list[R]:
    """Read them all, and raise all their faults together. A fault's message begins with its place."""
    found, faults = [], []
    for thing in things:
        try:
            found.append(read(thing))
        except InputError as error:
            faults.append(str(error))
            if len(faults) >= limits.FAULTS:
                break
    if faults:
        raise FileFaults(faults)
    return found


class Replies:
    """A file's rows, with the items that they name and those items' replies in force."""

    def __init__(self, project: Project, table: Table, columns: Mapping[str, str]) -> None:
        self.project, self.table, self.columns, self.rows = project, table, columns, list(table.rows())
        if not self.rows:
            raise InputError(f"{table.name} has no rows below its header.")
        self.finder = ItemFinder(project, (self.cell(row, "item") for row in self.rows))
        self.outputs: dict[int, list[Output]] = defaultdict(list)
        self.stale: set[int] = set()
        for ids in batches(self.finder.ids):
            found = list(current_outputs(project).filter(item__in=ids).select_related("item").defer("prompt"))
            self.stale |= stale_ids(project, found)
            for output in found:
                self.outputs[output.item_id].append(output)
        self.models = sorted({output.model for outputs in self.outputs.values() for output in outputs})

    def cell(self, row: Row, field: str) -> str:
        return row.cells[self.columns[field]].strip() if field in self.columns else ""

    def distinct(self, field: str) -> list[str]:
        return sorted({self.cell(row, field) for row in self.rows} - {""})

    def fault(self, row: Row, field: str, cause: object) -> InputError:
        return InputError(f"{self.table.place(row.number, self.columns.get(field))}: {cause}")

    def needed(self, row: Row, field: str, longest: int = 200) -> str:
        if not 0 < len(text := self.cell(row, field)) <= longest:
            raise self.fault(row, field, f"the {field} must have 1 to {longest} characters.")
        return text

    def item(self, row: Row) -> Item:
        try:
            language = parse_language(text) if (text := self.cell(row, "language")) else None
        except InputError as error:
            raise self.fault(row, "language", error) from None
        try:
            return self.finder.find(self.cell(row, "item"), language)
        except InputError as error:
            raise self.fault(row, "item", error) from None

    def in_force(self, item: Item, model: str, condition: str) -> Output | None:
        """The condition may be in another letter case."""
        of_model = [output for output in self.outputs[item.pk] if output.model == model]
        alike = [output for output in of_model if output.condition == condition]
        alike = alike or [output for output in of_model if normal(output.condition) == normal(condition)]
        return alike[0] if len(alike) == 1 else None

    def no_reply(self, row: Row, item: Item, model: str) -> InputError:
        by, condition = f" by {quoted(model)}" * bool(model), quoted(self.cell(row, "condition"))
        cause = f"the item {quoted(item.key)} has no reply{by} in the condition {condition}."
        return self.fault(row, "condition", f"{cause} Import the outputs first.")

    def model(self, row: Row) -> str:
        if not (named := self.cell(row, "model")) and len(self.models) > 1:
            raise self.fault(row, "model", f"name the model, as there are several: {listed(self.models)}.")
        return named or "".join(self.models)

    def output(self, row: Row) -> Output:
        item, model = self.item(row), self.model(row)
        if (output := self.in_force(item, model, self.needed(row, "condition"))) is None:
            raise self.no_reply(row, item, model)
        if self.cell(row, "message").split() not in ([], output.message.split()):
            raise self.fault(row, "message", f"the reply here answered {quoted(output.message)}.")
        if self.cell(row, "reply").split() not in ([], output.text.split()):
            raise self.fault(row, "reply", f"the reply here is {quoted(output.text)}.")
        return output

    def counts(self, row: Row, output: Output | None = None) -> bool:
        """A row marked as not counted comes in only where its reply is stale, and so is not counted here."""
        marked = self.cell(row, "counted").lower() in ("0", "0.0", "false", "no")
        return not marked or (output is not None and output.pk in self.stale)

    def numbers(self, names: Sequence[str] | None) -> tuple[list[str], list[dict[str, float]]]:
        """The columns of scores, by default all that hold numbers, and each row's."""
        theirs = ("item", "condition", "language", "model", "rater", "words")
        mapping = {name: self.columns.get(name, "") for name in theirs}
        # Those are judged here, against the project.
        found = read_scores(self.table, mapping | {"counted": "", "message": ""}, names)
        return found.metrics, [row.values for row in found.rows]
