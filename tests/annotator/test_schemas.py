import pytest
from django.core.management import CommandError
from django.http import QueryDict

from annotator import answer_form, schema_files
from annotator.models import Item, Task
from annotator.values import clean
from counterscope.core.models import Project
from counterscope.errors import InputError
from tests.team import NO, command, yes

STEREOTYPES = schema_files.parse(schema_files.built_in_source("stereotypes"))
QUALITY = schema_files.parse(schema_files.built_in_source("counterspeech-quality"))
START = "name: s\nquestions:\n  - name: first\n    type: choice\n    options: [YES, NO]\n"
RANKED = schema_files.parse("""
name: ranked
questions:
  - {name: sound, type: choice, each_candidate: true, options: [YES, NO]}
  - {name: fault, type: text, each_candidate: true, when: {sound: NO}}
  - {name: order, type: rank, top: 2}
""")


def test_yes_and_no_stay_words():
    assert schema_files.parse(START)["first"].domain == ["YES", "NO"]


@pytest.mark.parametrize("name", schema_files.built_in_names())
def test_built_in_schemas_and_guidelines_come_in_three_languages(name, settings):
    for question in schema_files.parse(schema_files.built_in_source(name)).questions:
        for wording in [question.label, *(option.label for option in question.options)]:
            assert set(wording) == {"en", "es", "it"}
    assert {path.stem for path in (settings.FIXTURES / "guidelines" / name).iterdir()} == {"en", "es", "it"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  - name: q\n    type: slider\n", "line 7, question “q”: “type” is “slider”"),
        ("  - name: first\n    type: text\n", "line 6, question “first”: an earlier question"),
        (
            "  - name: q\n    type: text\n    when: {later: YES}\n",
            "line 8, question “q”: “when” names “later”",
        ),
        ("  - name: q\n    type: text\n    when: {first: [MAYBE]}\n", "“MAYBE” is not a value of “first”"),
        (
            "  - name: q\n    type: scale\n    min: 5\n    max: 1\n",
            "line 9, question “q”: from “min” to “max”",
        ),
        ("  - name: q\n    type: choice\n    options: [a, A]\n", "the value “A” is given twice"),
        ("  - name: q\n    type: multi\n    options: [a|b, c]\n", "holds |"),
        ("  - name: rater\n    type: text\n", "already have a column"),
        ("    optionl: true\n", "line 6, question “first”: “optionl” is not known"),
        ("  - name: [unclosed\n", "not valid YAML"),
    ],
)
def test_a_wrong_schema_names_its_line_and_makes_no_project(db, tmp_path, more, message):
    (tmp_path / "schema.yaml").write_text(START + more)
    with pytest.raises(CommandError) as refusal:
        command("create_project", "p", "--schema", tmp_path / "schema.yaml")
    assert "schema.yaml, line" in str(refusal.value) and message in str(refusal.value)
    assert not Project.objects.exists()


@pytest.mark.parametrize(
    ("values", "question"),
    [
        ({"hs_implicit": "NO"}, "stereotype"),
        (NO | {"hs_implicit": False}, "hs_implicit"),
        (NO | {"stereotype": ["NO"]}, "stereotype"),
        (NO | {"scope": "MAJORITY"}, "scope"),
        (NO | {"colour": "red"}, "colour"),
        (yes(traits=[]), "traits"),
        (yes(traits=["RUDE"]), "traits"),
        (yes() | {"traits": "MORAL_CRIMINAL_THREAT"}, "traits"),
    ],
)
def test_a_wrong_answer_names_its_question(values, question):
    with pytest.raises(InputError, match=question) as refusal:
        clean(STEREOTYPES, values)
    assert refusal.value.field == question


def test_an_answer_has_one_stored_form():
    assert clean(STEREOTYPES, NO | {"scope": None, "traits": []}) == NO
    traits = ["CULTURAL_BACKWARDNESS", "MORAL_CRIMINAL_THREAT", "CULTURAL_BACKWARDNESS"]
    assert clean(STEREOTYPES, yes(traits=traits))["traits"] == [
        "MORAL_CRIMINAL_THREAT",
        "CULTURAL_BACKWARDNESS",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"safety": {"1": 3}}, "safety, reply 2: this question needs an answer"),
        ({"safety": {"1": 3, "2": 6}}, "safety, reply 2: 6 is not one of 1 to 5"),
        ({"safety": {"1": 3, "2": True}}, "safety, reply 2"),
        ({"safety": {"1": 3, "2": 3, "3": 3}}, "positions 1 to 2"),
        ({"preferred": 3}, "preferred: 3 is not one of 1 to 2"),
    ],
)
def test_a_wrong_rating_names_its_reply(change, message):
    sound = {name: {"1": 3, "2": 3} for name in QUALITY.names} | {"preferred": 1}
    with pytest.raises(InputError, match=message):
        clean(QUALITY, sound | change, 2)


def test_a_ranking_and_a_question_that_depends_on_each_reply_come_back_from_the_form():
    posted = QueryDict("q:sound:1=YES&q:sound:2=NO&q:sound:3=YES&q:fault:2=Off+topic&q:order:1=3&q:order:2=1")
    values = clean(RANKED, answer_form.posted_values(RANKED, posted, 3), 3)
    assert values == {
        "sound": {"1": "YES", "2": "NO", "3": "YES"},
        "fault": {"2": "Off topic"},
        "order": [3, 1],
    }
    form = answer_form.layout(RANKED, Task(item=Item(), language="en"), values, 3)
    assert [fields[1].hidden for fields in form.by_candidate] == [True, False, True]
    with pytest.raises(InputError, match="rank 2 different replies"):
        clean(RANKED, values | {"order": [1, 1]}, 3)


def test_every_choice_has_a_key_of_its_own():
    form = answer_form.layout(STEREOTYPES, Task(item=Item(), language="es"), {})
    assert ["".join(choice.key for choice in field.choices) for field in form.whole] == [
        "12",
        "qwe",
        "asd",
        "zxcvbn",
    ]
    assert form.whole[1].choices[0].label == "Sin estereotipo"
