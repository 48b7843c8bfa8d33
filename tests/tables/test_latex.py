import subprocess

from counterscope.tables.latex import escape, latex_table
from tests.needs import program


def test_special_characters_are_escaped():
    assert escape("50% of A_B & #1") == r"50\% of A\_B \& \#1"
    assert escape(r"\input{x}") == r"\textbackslash{}input\{x\}"
    assert escape("α ≥ −1, é--") == r"$\alpha$ $\geq$ $-$1, \'{e}-{}-"
    assert escape("猫") == "{[}U+732B{]}"


def test_a_table_of_awkward_text_compiles(tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x370, 0x400), *range(0x2000, 0x2270)]))
    rows = [["[0.1, 0.2]", "α − – † ≥"], ["*starred", "“¿Qué?” l’été 😀"], ["two\n\nparagraphs", ""]]
    rows += [[characters[start : start + 40], "x"] for start in range(0, len(characters), 40)]
    table = latex_table(
        ["[Label]", "α"], rows, caption="100% of #1\n\nκ", label="tab:a b%", align="lr", notes=["† p < .05"]
    )
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + table + r"\end{document}"
    (tmp_path / "paper.tex").write_text(document, encoding="ascii")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1000:]
