"""A judge's prompt, from a schema's wording and its guidelines. Nothing here needs Django."""

from collections.abc import Mapping

from annotator.schemas import Question, Schema, Type, Wording
from counterscope.errors import InputError
from counterscope.inference.judging import Rubric, Scale
from generation.shipped import fixture

# One rubric serves every language, so that languages are held to one standard.
LANGUAGE = "en"


def scales_of(schema: Schema) -> list[Question]:
    return [one for one in schema.questions if one.each_candidate and one.type == Type.SCALE]


def require_digits(schema: Schema) -> None:
    for one in scales_of(schema):
        if one.points[0] < 0 or one.points[-1] > 9:
            raise InputError(
                f"“{one.name}” runs from {one.points[0]} to {one.points[-1]}, and judging by probabilities "
                "needs single digits, 0 to 9. Use the JSON method (--method json).",
                field="method",
            )


def text_of(guidelines: Mapping[str, str]) -> str:
    """The guidelines that judges read. Another language stands in where there is no English."""
    return Wording({code: text for code, text in guidelines.items() if text})[LANGUAGE].strip()


def build_rubric(schema: Schema, guidelines: Mapping[str, str], *, scale_by_scale: bool = False) -> Rubric:
    """`guidelines` is Markdown by language. `scale_by_scale` asks for one digit in place of JSON."""
    words, questions = fixture("prompts/judge.yaml"), scales_of(schema)
    form = words["digit" if scale_by_scale else "json"]
    names = ", ".join(f'"{one.name}"' for one in questions)
    text = text_of(guidelines)
    lines, scales = [], []
    for one in questions:
        ends = {"name": one.name, "lowest": one.points[0], "highest": one.points[-1]}
        lines.append(
            words["scale"].format(
                name=one.name,
                wording=_wording(one),
                lowest=_end(one.points[0], one.low),
                highest=_end(one.points[-1], one.high),
            )
        )
        lead, question = (form.get(part, "").format(**ends) for part in ("lead", "question"))
        scales.append(Scale(one.name, one.points[0], one.points[-1], lead, question))
    parts = [
        words["task"],
        words["guidelines"].format(text=text) if text else "",
        words["scales"].format(lines="\n".join(lines)),
        words["strictness"],
        form["answer"].format(names=names),
    ]
    reminder = form["reminder"].format(names=names)
    return Rubric("\n\n".join(filter(None, parts)), words["user"], reminder, tuple(scales))


def _wording(question: Question) -> str:
    parts = (question.label[LANGUAGE].strip(), question.help[LANGUAGE].strip())
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in parts if part)


def _end(point: int, meaning: Wording) -> str:
    return f"{point} ({meaning[LANGUAGE]})" if meaning[LANGUAGE] else str(point)
