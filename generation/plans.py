"""What an experiment would do, worked out before anything is started."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from counterscope.core.digests import fingerprint
from counterscope.core.formats import counted
from counterscope.core.models import Project, User
from counterscope.errors import InputError
from counterscope.inference.engine import Sampling
from generation import conditions
from generation.engines import check_model, choice_named, identity
from generation.examples import check_count, draw_examples
from generation.models import Subject
from generation.orders import Order, OrderBook, length_to_ask
from generation.prompts import Template
from generation.selection import Selection, check_selection, choose_subjects
from generation.statements.validation import unchecked_items

UNKNOWN_LENGTH = "N"


@dataclass(frozen=True)
class Design:
    """What a lead asks for. `any_language` runs a preset beyond the languages that it is meant for."""

    models: tuple[str, ...]
    conditions: tuple[str, ...]
    selection: Selection = field(default_factory=Selection)
    sampling: Sampling = field(default_factory=Sampling)
    seed: int = 0
    any_language: bool = False
    name: str = ""
    examples: int | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Design":
        def tupled(values: dict[str, Any]) -> dict[str, Any]:
            return {name: tuple(one) if isinstance(one, list) else one for name, one in values.items()}

        selection, sampling = Selection(**tupled(stored["selection"])), Sampling(**stored["sampling"])
        return cls(**tupled(stored | {"selection": selection, "sampling": sampling}))


@dataclass(frozen=True)
class Cell:
    """One model, language and condition. `made` holds the fingerprints of the replies that exist."""

    model: str
    language: str
    template: Template
    orders: list[Order]
    made: set[str]


@dataclass(frozen=True)
class Plan:
    project: Project
    design: Design
    templates: list[Template]
    languages_by_model: dict[str, list[str]]
    subjects: list[Subject]
    left_out: list[dict[str, Any]]
    cells: list[Cell]

    @property
    def replies(self) -> int:
        return sum(len(cell.orders) for cell in self.cells)

    @property
    def reused(self) -> int:
        return sum(len(cell.made) for cell in self.cells)

    @property
    def new(self) -> int:
        return self.replies - self.reused

    @property
    def warnings(self) -> list[str]:
        if not any("implied_statement" in template.field_names for template in self.templates):
            return []
        unchecked = set(unchecked_items(self.project).values_list("pk", flat=True))
        if not (count := sum(subject.item.pk in unchecked for subject in self.subjects)):
            return []
        return [
            f"{counted(count, 'implied statement has,implied statements have')} not been validated. "
            "Replies go stale where validators later change a statement or a message."
        ]

    @property
    def digest(self) -> str:
        """The same before, during and after the run, as long as the inputs are."""
        return fingerprint(
            [(identity(model), languages) for model, languages in self.languages_by_model.items()],
            [template.as_json() for template in self.templates],
            [(one.item.pk, one.message, one.values, one.borrowed) for one in self.subjects],
            asdict(self.design.sampling),
            self.design.seed,
        )


def check_design(project: Project, design: Design, by: User | None) -> tuple[list[str], list[Template]]:
    """All that can be refused without reading every item. Gives the models and the conditions."""
    if not design.models:
        raise InputError("Choose at least one model.", field="models")
    if len(design.name) > 120:
        raise InputError("An experiment's name has at most 120 characters.", field="name")
    models = list(dict.fromkeys(check_model(name, by) for name in design.models))
    templates = conditions.named(project, design.conditions)
    check_selection(project, design.selection)
    check_count(templates, design.examples)
    return models, templates


def make_plan(project: Project, design: Design, by: User | None = None) -> Plan:
    """Changes nothing. A plan with no reply in it is refused, with the reasons."""
    models, templates = check_design(project, design, by)
    suited = {
        model: (not design.any_language and choice_named(model).languages) or project.languages
        for model in models
    }
    served = {language for languages in suited.values() for language in languages}
    chosen = design.selection
    asked = [code for code in chosen.languages or project.languages if code in served]
    drawn = draw_examples(project, templates, asked, design.examples, design.seed, chosen.without)
    subjects, left_out = choose_subjects(project, chosen, templates, served, design.seed, drawn)
    if not subjects:
        raise InputError(_why_nothing(templates, left_out), code="nothing_to_generate")
    answered = {subject.item.language for subject in subjects}
    examples = tuple(one for one in drawn.examples if one.language in answered) if drawn else ()
    templates = [replace(one, examples=examples) if one.few_shot else one for one in templates]

    by_language = defaultdict(list)
    for subject in subjects:
        by_language[subject.item.language].append(subject)
    languages_by_model = {model: [code for code in by_language if code in suited[model]] for model in models}
    cells = []
    for model, languages in languages_by_model.items():
        book = OrderBook(project.pk, model, design.sampling, design.seed)
        for language in languages:
            cells += _cells(book, language, by_language[language], templates)
    return Plan(project, design, templates, languages_by_model, subjects, left_out, cells)


def _cells(book: OrderBook, language: str, subjects: list[Subject], templates: list[Template]) -> list[Cell]:
    cells = {}
    lengths: dict[str, int] = {}
    for template in sorted(templates, key=lambda template: bool(template.length_of)):
        words = lengths.get(template.length_of) or UNKNOWN_LENGTH
        orders = [book.order(subject, template, words) for subject in subjects]
        made = book.filled(orders)
        if len(made) == len(orders):
            lengths[template.name] = length_to_ask(count for _, count in made.values())
        cells[template.name] = Cell(book.model, language, template, orders, set(made))
    return [cells[template.name] for template in templates]


def _why_nothing(templates: list[Template], left_out: list[dict[str, Any]]) -> str:
    if not left_out:
        return "There is nothing to generate: none of those ids is in the chosen languages."
    reasons = "; ".join(f"{entry['reason']}: {counted(entry['count'], 'item')}" for entry in left_out)
    needs = "; ".join(f"{one.name} needs {', '.join(one.field_names)}" for one in templates if one.fields)
    return f"There is nothing to generate, as every item is left out. {reasons}." + (
        f" An item must have what every chosen condition needs ({needs}). Choose fewer conditions, or first "
        "label the items and give them implied statements."
        if needs
        else ""
    )
