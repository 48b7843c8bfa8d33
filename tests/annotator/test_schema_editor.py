"""Editing a schema: its versions, the preview, and the answers given under an earlier one."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotator import exports, guidelines, projects, rounds, schema_files
from annotator.agreement import stored
from annotator.models import Item
from annotator.schema_editor import versions
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import Conflict, InputError
from evaluation.forms import StudyForm
from tests import team

FIRST = schema_files.starter("labels")
SECOND = FIRST.replace("name: strength", "name: force").replace("value: NO,", "value: NOT,")
YES, EDIT = {"hostile": "YES", "strength": 4}, "/p/study/schemas/my-labels/edit/"


@pytest.fixture
def project(db):
    project = team.new_project(source=FIRST)
    team.add_items(project, 4)
    return project


def save(project, source):
    return versions.save(project, projects.labelling_schema(project), source)


def test_an_unused_version_is_rewritten_and_may_be_renamed_with_its_guidelines(project):
    guidelines.revise(
        guidelines.latest(project, "my-labels"), "en", "Be fair.", note="", author=None, in_open_rounds=False
    )
    save(project, SECOND.replace("my-labels", "tone"))
    assert list(project.schemas.values_list("name", "version")) == [("tone", 1)]
    assert rounds.open_round(project, "main").guidelines.texts == {"en": "Be fair."}


def test_after_a_pilot_a_change_makes_a_version_and_both_pilots_stay_readable(project, as_lead):
    people = [team.member(project, name) for name in ("ada", "bo")]
    first = rounds.open_round(project, "first", "pilot", sample=2)
    assert save(project, SECOND).version == 2
    second = rounds.open_round(project, "second", "pilot", sample=2)
    for user in people:
        team.label_all(user, first, YES)
        team.label_all(user, second, {"hostile": "YES", "force": 2})
    for round, question, value in ((first, "strength", 4), (second, "force", 2)):
        columns, rows = exports.answers_table(round)
        assert [row[columns.index(question)] for row in rows] == [value] * 4
        item = Item.objects.filter(tasks__round=round).first()
        assert f"{question}: {value}" in as_lead.get(item.get_absolute_url()).text
        run_to_end(stored.request_report(round, None))
        assert question in as_lead.get(f"/p/study/rounds/{round.pk}/agreement/").text
    page = as_lead.get("/p/study/schemas/").text
    assert "The question “strength” is gone." in page and "“hostile” loses NO and gains NOT." in page
    assert save(project, FIRST).version == 3 and projects.labelling_schema(project).source == FIRST
    with pytest.raises(InputError, match="Keep the name"):
        save(project, SECOND.replace("my-labels", "tone"))


def test_gold_is_exported_under_the_version_that_it_was_given_in(project, as_lead):
    team.give_gold(project, YES)
    before = [list(part) for part in exports.gold_table(project)]
    save(project, SECOND)
    assert [list(part) for part in exports.gold_table(project)] == before
    assert as_lead.get("/p/study/items/?label=hostile%3DNO").context["form"].is_valid()
    rounds.open_round(project, "later", sample=1)
    with pytest.raises(InputError, match="different questions"):
        exports.gold_table(project)


def test_two_leads_do_not_overwrite_each_other_unawares(project):
    base = projects.labelling_schema(project)
    save(project, SECOND)
    with pytest.raises(Conflict, match="while you were writing"):
        versions.save(project, base, FIRST + "# Mine.", base.digest)
    assert projects.labelling_schema(project).source == SECOND


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (FIRST.replace("min: 1", "min: one"), "line 15, question “strength”: “min” must be a whole number."),
        (FIRST.replace("    max: 5", "\tmax: 5"), "line 16: this is not valid YAML"),
        (schema_files.starter("study"), "it takes no pick"),
        (
            "name: a\nquestions:\n" + "".join(f"- {{name: q{n}, type: text}}\n" for n in range(101)),
            "at most 100",
        ),
    ],
)
def test_a_fault_is_shown_while_typing_and_nothing_is_saved(project, as_lead, source, said):
    shown = as_lead.post(EDIT, {"yaml": source}, HTTP_HX_REQUEST="true").text
    assert said[1:] in shown and (f"<mark>  {said[5:7]}" in shown) == said.startswith("line")
    page = as_lead.post(EDIT, {"yaml": source, "action": "save"})
    assert said in page.text and page.context["form"]["yaml"].value() == source
    assert project.schemas.get().source == FIRST


def test_a_file_is_loaded_into_the_editor_and_not_yet_saved(project, as_lead):
    def load(content):
        return as_lead.post(EDIT, {"action": "load", "file": SimpleUploadedFile("mine.yaml", content)})

    assert load(SECOND.replace("\n", "\r\n").encode("utf-8-sig")).context["form"]["yaml"].value() == SECOND
    assert "mine.yaml is not UTF-8 text." in load("é".encode("latin-1")).text
    assert project.schemas.get().source == FIRST


def test_a_studys_own_questions_are_offered_when_it_is_opened(project):
    source = schema_files.starter("study")
    with pytest.raises(InputError, match="is taken"):
        versions.save(project, None, source.replace("my-ratings", "counterspeech-pairs"))
    versions.save(project, None, source)
    assert projects.labelling_schema(project).name == "my-labels"
    given = {"name": "s", "model": "m", "conditions": ["A"], "sample": 1, "overlap": 1}
    form = StudyForm(
        {"m": ["A"]}, given | {"schema_source": "my-ratings"}, schemas=versions.for_studies(project)
    )
    assert form.is_valid() and form.cleaned_data["schema_source"] == source
