"""A table of finished text, which pages, commands, HTML files and LaTeX files all draw."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from operator import call

from counterscope.core.bulk import batches
from counterscope.tables.latex import latex_table

# A float cannot break across pages, so a longer table is continued in another.
LATEX_LINES = 36
LATEX_PROSE = 48


@dataclass
class Line:
    """Pages draw `chart` and `tag` after the cells."""

    cells: list[str]
    chart: str = ""
    tag: str = ""


@dataclass
class Grid:
    """The first `words` columns hold names, and the others figures, but for a last column of `prose`.

    Lines that agree in their first `grouped` cells show those once. A page folds a `detail` away.
    Figures that may be `marked` with a sign after them are set flush left, so that their digits line up.
    """

    key: str
    title: str
    columns: list[str]
    words: int
    lines: list[Line]
    about: str = ""
    notes: list[str] = field(default_factory=list)
    grouped: int = 1
    detail: bool = False
    prose: bool = False
    marked: bool = False
    drawn: tuple[str, ...] = ()

    @property
    def kinds(self) -> list[str]:
        """Each column's class on a page."""
        kinds = [
            "name" if at < self.words else "marked" if self.marked else "num"
            for at in range(len(self.columns))
        ]
        return [*kinds[:-1], "sentences"] if self.prose else kinds

    @property
    def headings(self) -> list[tuple[str, str]]:
        return list(zip(self.columns, self.kinds, strict=True))

    @property
    def rows(self) -> list[tuple[Line, bool, list[tuple[str, str]]]]:
        """Each line, whether it continues a group, and its cells with their classes."""
        rows, kinds, above = [], self.kinds, None
        for line in self.lines:
            repeats = bool(self.grouped) and line.cells[: self.grouped] == above
            shown = ["repeat"] * self.grouped + kinds[self.grouped :] if repeats else kinds
            rows.append((line, repeats, list(zip(line.cells, shown, strict=True))))
            above = line.cells[: self.grouped]
        return rows

    def as_text(self) -> str:
        rows = [self.columns, *(line.cells for line in self.lines)]
        lines = aligned(rows, [at for at, kind in enumerate(self.kinds) if kind == "num"])
        return "\n".join([self.title, *lines, *filter(None, [self.about, *self.notes])])

    def as_latex(self, caption: str, notes: Sequence[str] = (), *, fit: bool = False) -> list[str]:
        """One float, or several for a long table."""
        align = "".join(
            {"name": "l", "marked": "l", "num": "r", "sentences": "p{8cm}"}[kind] for kind in self.kinds
        )
        longest = max(len(line.cells[-1]) for line in self.lines) if self.prose else 0
        room = LATEX_LINES * 2 // 3 if len(self.notes) > LATEX_LINES // 6 else LATEX_LINES
        pages = list(batches(self.lines, max(1, room // (1 + longest // LATEX_PROSE))))
        return [
            latex_table(
                self.columns,
                [line.cells for line in lines],
                caption=f"{self.title}, continued." if number else caption,
                label=f"tab:{self.key}" + (f"-{number + 1}" if number else ""),
                align=align,
                notes=[*self._notes_on(lines), *(notes if number == len(pages) - 1 else ())],
                fit=fit,
            )
            for number, lines in enumerate(pages)
        ]

    def _notes_on(self, lines: Sequence[Line]) -> list[str]:
        """Each note opens with its mark."""
        cells = " ".join(cell for line in lines for cell in line.cells)
        return [note for note in self.notes if note.partition(" ")[0] in cells]


def aligned(rows: Sequence[Sequence[str]], figures: Container[int]) -> list[str]:
    """Lines for a terminal. The columns with these numbers are set flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if at in figures else str.ljust for at in range(len(widths))]
    return ["  ".join(map(call, pads, row, widths)).rstrip() for row in rows]


def footnoted(notes: dict[str, int], note: str | None) -> str:
    """The mark to put after a cell. `notes` collects the texts, each under one number."""
    return f" [{notes.setdefault(note, len(notes) + 1)}]" if note else ""


def footnotes(notes: dict[str, int]) -> list[str]:
    return [f"[{number}] {note}" for note, number in notes.items()]
