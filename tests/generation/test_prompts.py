import subprocess
import sys
from dataclasses import replace

import pytest

from annotator import schema_files
from counterscope.errors import InputError
from generation import conditions
from generation.prompts import builtin_conditions, render
from tests import needs, team

VALUES = {
    "message": "They steal.",
    "language": "es",
    "implied_statement": "They are thieves.",
    "stereotype": "YES_EXPLICIT",
    "scope": "MAJORITY",
    "traits": ["MORAL_CRIMINAL_THREAT", "CULTURAL_BACKWARDNESS"],
    "words": 42,
}


@pytest.mark.parametrize(
    ("name", "statement", "labels"), [("A", 0, 0), ("B", 1, 0), ("C", 0, 1), ("D", 1, 1)]
)
def test_a_condition_gives_and_describes_only_its_own_fields(name, statement, labels):
    prompt = render(builtin_conditions()[name], VALUES)
    assert ("They are thieves." in prompt.user) == ("Implied statement" in prompt.system) == statement
    assert ("MORAL_CRIMINAL_THREAT, CULTURAL_BACKWARDNESS" in prompt.user) == labels
    assert ("ESSENTIALIST" in prompt.system) == labels
    assert "Spanish" in prompt.system
    assert "42" not in prompt.system


def test_the_controls_differ_from_their_conditions_in_one_thing():
    prompts = {name: render(template, VALUES) for name, template in builtin_conditions().items()}
    assert prompts["C-shuffled"] == prompts["C"]
    assert (
        prompts["A-long"].system.replace("Make the reply about 42 words long.\n", "") == prompts["A"].system
    )


def test_a_message_is_never_a_template_and_never_changes_the_system_prompt():
    template, message = builtin_conditions()["D"], "{{ 7 * 7 }} <b> {% if %}"
    prompt = render(template, VALUES | {"message": message, "scope": "UNIVERSAL"})
    assert message in prompt.user
    assert prompt.system == render(template, VALUES).system


def test_prompts_need_no_django_and_the_pages_no_torch():
    script = (
        "import sys, generation.prompts as p; p.builtin_conditions(); assert 'django' not in sys.modules;"
        "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; django.setup();"
        "import generation.urls; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=needs.ROOT)


def test_a_prompt_cannot_grow_without_bound():
    with pytest.raises(InputError, match="grows past"):
        render(
            replace(builtin_conditions()["A"], user="{{ message }}" * 1000), VALUES | {"message": "x" * 1000}
        )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"user": "{{ message }}\n{% if %}"}, "Line 2 of the user prompt"),
        ({"user": "{{ message }}\n\n{{ traits }}"}, "Line 3 of the user prompt: 'traits' is undefined"),
        ({"system": "Hello\n{{ message }}"}, "Line 2 of the system prompt: 'message' is undefined"),
        (
            {"user": "{{ message }}\n{% if scope == 'ESSENTIALIST' %}{{ typo }}{% endif %}{{ scope }}"},
            "Line 2",
        ),
        ({"user": "{{ message * 1000000000 }}"}, "Line 1 .* only"),
        ({"user": "{{ message.__class__ }}"}, "unsafe"),
        ({"user": "{{ message|center }}"}, "not one of the filters"),
        ({"user": "{% for c in message %}{% endfor %}"}, "a loop can go over"),
        ({"user": "{{ scope }}"}, "never shows the message"),
        ({"user": "{{ message }}"}, "never uses scope"),
        ({"length_of": "D", "system": "Reply."}, "never asks for the length"),
        ({"length_of": "A-long"}, "asked for no length"),
        ({"fields": ["reference"]}, "is not a field"),
        ({"fields": ["target"], "shuffled": True}, "choose a label"),
    ],
)
def test_a_faulty_condition_is_refused_with_the_place(project, options, said):
    with pytest.raises(InputError, match=said):
        conditions.draft(project, "mine", **{"fields": ["scope"]} | options)


def test_an_ablation_needs_only_its_fields(project):
    conditions.add_condition(project, conditions.draft(project, "C-scope", fields=["scope"]))
    prompt = render(conditions.conditions_of(project)["C-scope"], VALUES)
    assert prompt.user == "Message: They steal.\nScope: MAJORITY"
    assert "UNIVERSAL" in prompt.system
    assert "Traits" not in prompt.system


def test_an_edit_stays_in_its_project_and_can_be_reset(project):
    conditions.change_condition(project, conditions.draft(project, "A", fields=[], system="Be brief."))
    assert conditions.conditions_of(project)["A"].system == "Be brief."
    assert conditions.conditions_of(team.new_project("other")) == builtin_conditions()
    conditions.remove_condition(project, "A")
    assert conditions.conditions_of(project) == builtin_conditions()


def test_a_changed_schema_is_described_in_its_own_words(db):
    source = schema_files.built_in_source("stereotypes").replace("ESSENTIALIST", "INBORN")
    system = render(conditions.conditions_of(team.new_project(source=source))["C"], VALUES).system
    assert "INBORN" in system
    assert "ESSENTIALIST" not in system


def test_a_schema_without_the_labels_has_no_conditions_that_need_them(db):
    source = schema_files.built_in_source("stereotypes").replace("name: scope", "name: reach")
    assert list(conditions.conditions_of(team.new_project(source=source))) == ["A", "B"]
