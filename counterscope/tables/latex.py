"""Tables for papers. They compile with pdfLaTeX and need only the booktabs package."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_MATH = {
    chr(0x3B1 + index): name if name == "o" else f"\\{name}" for index, name in enumerate(_GREEK.split())
}
_MATH |= {char.upper(): _MATH[char].title() for char in "γδθλξπσυφψω"}
_MATH |= {
    **{"−": "-", "<": "<", ">": ">", "|": "|", "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "≈": r"\approx"},
    **{"±": r"\pm", "×": r"\times", "÷": r"\div", "·": r"\cdot", "∞": r"\infty", "°": r"^\circ", "µ": r"\mu"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow", "•": r"\bullet"},
    **{"↔": r"\leftrightarrow", "¹": "^1", "²": "^2", "³": "^3", "′": "'", "✓": r"\surd"},
    **{"«": r"\ll", "»": r"\gg"},
}
_TEXT = {char: f"\\{char}" for char in "&%$#_{}"} | {char: f"${math}$" for char, math in _MATH.items()}
_TEXT |= {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    # After \\ or a rule, a bare [ or * would be read as an argument.
    **{"[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}", "`": r"\`{}"},
    **{"–": r"\textendash{}", "—": r"\textemdash{}", "‐": "-", "‑": "-", "…": r"\dots{}"},
    **{"“": "{``}", "”": "{''}", "‘": "{`}", "’": "{'}", "„": "{,,}", "\u00a0": "~", "\u202f": r"\,"},
    **{"†": r"\dag{}", "‡": r"\ddag{}", "§": r"\S{}", "¶": r"\P{}", "£": r"\pounds{}", "€": r"\texteuro{}"},
    **{"¿": r"\textquestiondown{}", "¡": r"\textexclamdown{}", "©": r"\copyright{}", "\u2009": r"\,"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def _character(char: str) -> str:
    if char in _TEXT:
        return _TEXT[char]
    if char.isspace():
        return " "
    if unicodedata.category(char) in ("Cc", "Cf"):
        return ""
    if char.isascii():
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if (plain := unicodedata.normalize("NFKC", char)).isascii():
        return "".join(map(_character, plain))
    # pdfLaTeX stops at a character that it has no glyph for. The code point keeps labels apart.
    return f"{{[}}U+{ord(char):04X}{{]}}"


def escape(text: str) -> str:
    """ASCII LaTeX that prints the text, for use outside math mode."""
    parts = _LIGATURE.sub("\\1\x00", unicodedata.normalize("NFC", text.replace("\x00", ""))).split("\x00")
    return "{}".join("".join(map(_character, part)) for part in parts)


def _row(cells: Sequence[str], width: int) -> str:
    if len(cells) != width:
        raise ValueError(f"a row has {len(cells)} cells for {width} columns")
    return " & ".join(map(escape, cells)) + r" \\"


def latex_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    caption: str,
    label: str,
    align: str,
    notes: Sequence[str] = (),
    fit: bool = False,
) -> str:
    """A table float. `align` is the column specification of `tabular`, such as "lrr", and is not escaped.

    With `fit`, a table wider than the text is shrunk to it, which needs graphicx as well.
    """
    lines = [
        r"\begin{table}[tbp]",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{{re.sub(r'[^A-Za-z0-9:._-]+', '-', label)}}}",
        *([r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"] if fit else []),
        rf"\begin{{tabular}}{{{align}}}",
        r"\toprule",
        _row(columns, len(columns)),
        r"\midrule",
        *(_row(cells, len(columns)) for cells in rows),
        r"\bottomrule",
        r"\end{tabular}" + "}" * fit,
        *(rf"\par\smallskip{{\footnotesize\raggedright {escape(note)}\par}}" for note in notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
