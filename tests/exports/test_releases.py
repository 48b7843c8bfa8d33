import csv
import io
import json
import subprocess
import threading
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import pyarrow.parquet as pq
import pytest
import yaml
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection

from annotator import adjudication, guidelines, rounds, schema_files
from annotator.imports.answer_import import import_answers
from annotator.leaving import exclusions
from annotator.models import Release, Round
from annotator.raters import rater_for
from annotator.releases import making, splits
from annotator.releases.choices import Choices
from counterscope.core import accounts
from counterscope.core.jobs import control
from counterscope.errors import Conflict, InputError
from tests import needs, team
from tests.access.scene import table, work

TEXTS = [
    "NA",
    "007",
    "null",
    "1e5",
    "=1+1",
    "two\r\nlines\u2028",
    " 😀 e\u0301 ",
    "None",
    "2020-01-01",
    "nan",
]
PEOPLE = ("marisol", "giacomo", "thandiwe")
ABOUT = ("--licence", "CC BY 4.0", "--description", "Messages written for a test.")

pytestmark = pytest.mark.usefixtures("own_files")


@pytest.fixture
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


def label(project, rule=True):
    """Three people, who split three ways on the item 000. Each signs their comments and remarks."""
    team.add_rows(
        project,
        [
            {"id": f"{n:03}", "language": "en", "text": text, "note": "by marisol"}
            for n, text in enumerate(TEXTS)
        ],
    )
    round = rounds.open_round(project, "main", overlap=3)
    for name, first in zip(PEOPLE, (team.NO, team.yes(), team.yes("YES_IMPLICIT")), strict=True):
        user = team.member(project, name)
        for _ in TEXTS:
            held = team.take(user, round)
            key = int(held.task.item.key)
            values = first if key == 0 else team.yes() if key % 2 else team.NO
            team.send(
                held, values | {"remark": f"says {name}", "strength": 2 + (name == "marisol")}, comment=name
            )
    if rule:
        judge = rater_for(project, team.member(project, "oluwaseun", "adjudicator"))
        adjudication.decide(adjudication.queue(project, [])[0], judge, "NO", reason="as giacomo says")
    return round


def new_project():
    source = yaml.safe_load(schema_files.built_in_source("stereotypes"))
    source["questions"] += [
        {"name": "strength", "type": "scale", "min": 1, "max": 3, "gold": "mean"},
        {"name": "remark", "type": "text", "optional": True, "gold": "none"},
    ]
    return team.new_project(source=yaml.safe_dump(source))


@pytest.fixture
def project(db):
    return new_project()


def release(tmp_path, *options, name="v1"):
    team.command("release", "study", name, *ABOUT, *options, "-o", tmp_path / name)
    return tmp_path / name


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_datasets_and_mlcroissant_read_a_release_with_its_text_intact(project, tmp_path, monkeypatch):
    needs.library("datasets")
    needs.library("mlcroissant")
    import datasets
    import mlcroissant

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    label(project)
    folder, cache = release(tmp_path, "--creator", "A lab"), str(tmp_path / "cache")
    texts = {f"{n:03}": text for n, text in enumerate(TEXTS)}

    gold = datasets.load_dataset(str(folder), cache_dir=cache)
    assert {name: len(split) for name, split in gold.items()} == {"train": 8, "validation": 1, "test": 1}
    loaded = {row["id"]: row for split in gold.values() for row in split}
    assert {key: row["text"] for key, row in loaded.items()} == texts
    assert (loaded["000"]["stereotype"], loaded["000"]["stereotype_source"]) == ("NO", "adjudicated")
    assert (loaded["001"]["traits"], loaded["002"]["traits"]) == (["MORAL_CRIMINAL_THREAT"], None)
    assert loaded["001"]["strength"] == 7 / 3
    votes = datasets.load_dataset(str(folder), "votes", cache_dir=cache)
    assert {name: len(split) for name, split in votes.items()} == {"train": 24, "validation": 3, "test": 3}

    described = mlcroissant.Dataset(folder / "croissant.json")
    assert (described.metadata.issues.errors, described.metadata.issues.warnings) == (set(), set())
    records = {one["gold/id"].decode(): one for one in described.records("gold")}
    assert {key: one["gold/text"].decode() for key, one in records.items()} == texts
    assert records["001"]["gold/traits"] == [b"MORAL_CRIMINAL_THREAT"]
    assert Counter(one["votes/strength"] for one in described.records("votes")) == {2: 20, 3: 10}
    subprocess.run([needs.program("sha256sum"), "--quiet", "-c", "SHA256SUMS"], cwd=folder, check=True)


def test_a_release_names_nobody_and_its_card_counts_what_was_done(project, tmp_path):
    label(project)
    folder = release(tmp_path)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {"schema.yaml", "guidelines/v1/it.md", "agreement/report.html", "data/votes/test.parquet"} < {
        path.relative_to(folder).as_posix() for path in files
    }
    for path in files:
        said = str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text("utf-8")
        assert not [name for name in (*PEOPLE, "oluwaseun") if name in said.lower()], path
    votes = rows(folder / "votes.csv")
    assert {row["rater"] for row in votes} == {r.pseudonym for r in project.raters.filter(name__in=PEOPLE)}
    card = (folder / "README.md").read_text("utf-8")
    assert "30 answers from 3 people" in card and "simulated**" not in card and "license: cc-by-4.0" in card
    assert "| stereotype | 9 | 0 | 1 | 0 | 0 |" in card and "Content warning" in card
    made = project.events.filter(topic="exports").earliest("pk")
    assert made.text.startswith("Made the release “v1”") and project.releases.get().sha256 in made.text


def test_names_in_the_teams_own_texts_stop_a_release_until_they_are_masked_or_kept(project, tmp_path):
    team.member(project, "stereotype", "lead")  # a word of the built-in guidelines
    text = guidelines.latest(project, "stereotypes").texts["en"] + "\n\nIn doubt, ask Giacomo."
    base = guidelines.latest(project, "stereotypes")
    guidelines.revise(base, "en", text, note="", author=None, in_open_rounds=True)
    label(project)
    with pytest.raises(CommandError, match="“Giacomo” in the guidelines"):
        release(tmp_path)
    masked = release(tmp_path, "--names", "mask", "--columns", "note")
    assert (masked / "guidelines/v2/en.md").read_text("utf-8") == text.replace("Giacomo", "REDACTED") + "\n"
    assert {row["note"] for row in rows(masked / "gold.csv")} == {"by REDACTED"}
    kept = release(tmp_path, "--names", "keep", name="v2")
    assert (kept / "guidelines/v2/en.md").read_text("utf-8") == text + "\n"


def test_a_name_in_a_published_column_fails_the_job_and_leaves_no_file(project, tmp_path):
    label(project)
    with pytest.raises(CommandError, match="“marisol” in the column note"):
        release(tmp_path, "--columns", "note")
    assert not Release.objects.exists() and not list(tmp_path.rglob("*.zip"))


def test_pending_gold_is_refused_kept_or_left_out_and_the_card_says_which(project, tmp_path):
    label(project, rule=False)
    with pytest.raises(CommandError, match="pending for 1 of 10 items"):
        release(tmp_path)
    kept = release(tmp_path, "--pending", "keep")
    first = rows(kept / "gold.csv")[0]
    assert (first["id"], first["stereotype"], first["stereotype_source"]) == ("000", "", "pending")
    assert "has the source `pending`: 1 item." in (kept / "README.md").read_text("utf-8")
    without = release(tmp_path, "--pending", "leave_out", name="v2")
    assert (len(rows(without / "gold.csv")), len(rows(without / "votes.csv"))) == (9, 27)
    assert "Left out because a label was still pending: 1 item." in (without / "README.md").read_text("utf-8")


def test_simulated_and_imported_answers_are_never_called_peoples(project, tmp_path):
    items = team.add_items(project, 3)
    given = [(item.key, kind[0], kind, "NO", "NO", 1) for item in items for kind in ("simulated", "person")]
    header = ("item", "rater", "rater_kind", "hs_implicit", "stereotype", "strength")
    import_answers(project, table(header, *given))
    folder = release(tmp_path, "--splits", "train=100")
    card = (folder / "README.md").read_text("utf-8")
    assert "**3 of the 6 answers are simulated.**" in card and "3 answers from 1 imported rater" in card
    assert "was imported from a file" in card and "may have been given under others" in card
    protocol = json.loads((folder / "croissant.json").read_text("utf-8"))["rai:dataAnnotationProtocol"]
    assert protocol in card and "person" not in protocol and "people" not in protocol


def test_a_release_never_changes_and_any_change_to_a_copy_is_found(project, tmp_path):
    label(project)
    folder = release(tmp_path)
    team.command("release", "study", "v1", "-o", tmp_path / "before.zip")
    judge = rater_for(project, accounts.account_named("oluwaseun"))
    adjudication.decide(adjudication.decided(project, [])[0], judge, "YES_EXPLICIT")
    with pytest.raises(CommandError, match="already a release “V1”"):
        release(tmp_path, name="V1")
    team.command("release", "study", "v1", "-o", tmp_path / "after.zip")
    assert (tmp_path / "after.zip").read_bytes() == (tmp_path / "before.zip").read_bytes()
    assert [one["name"] for one in team.command_json("release", "study")["releases"]] == ["v1"]

    targets = [[folder], [tmp_path / "after.zip"], ["study", "v1"]]
    assert len({team.command_json("release", *one, "--verify")["files"] for one in targets}) == 1
    (folder / "gold.csv").write_text("id\n")
    (folder / "schema.yaml").rename(folder / "other.yaml")
    with pytest.raises(
        CommandError, match=r"changed: “gold.csv”; missing: “schema.yaml”; added: “other.yaml”"
    ):
        team.command("release", folder, "--verify")
    stored = project.releases.get()
    Path(default_storage.path(stored.stored)).write_bytes(b"PK")
    for act in (making.verify, making.hand_out):
        with pytest.raises(Conflict, match="has changed since it was made"):
            act(stored)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--splits", "train=80,test=10"], "add up to 90"),
        (["--splits", "train"], "is not a share"),
        (["--splits", "all=100"], "Hugging Face keeps"),
        (["--splits", "own"], "No item has a split"),
        (["--splits", "train=98,test=2"], "“test” would be empty"),
        (["--columns", "nothing"], "no item of the round has a column “nothing”"),
        (["--licence", " "], "needs a licence"),
    ],
)
def test_a_wrong_choice_is_named(project, tmp_path, options, message):
    team.add_items(project, 2)
    team.give_gold(project, team.NO | {"strength": 1})
    with pytest.raises(CommandError, match=f"(?i){message}"):
        release(tmp_path, *options)
    assert not Release.objects.exists()


def test_a_release_is_of_one_moment_while_people_label(transactional_db, tmp_path, monkeypatch):
    project = new_project()
    team.add_items(project, 4)
    round, user = rounds.open_round(project, "main", overlap=1), team.member(project, "marisol")

    def answer():
        team.send(team.take(user, round), team.NO | {"strength": 1})

    def meanwhile(*args, assign=splits.assign):
        thread = threading.Thread(target=lambda: (answer(), connection.close()))
        thread.start()
        thread.join()
        return assign(*args)

    answer()
    monkeypatch.setattr(splits, "assign", meanwhile)
    folder = release(tmp_path, "--pending", "keep", "--splits", "train=100")
    assert round.assignments.filter(state="answered").count() == 2
    assert len(rows(folder / "votes.csv")) == 1
    assert Counter(row["stereotype_source"] for row in rows(folder / "gold.csv"))["pending"] == 3
    report = json.loads((folder / "agreement/report.json").read_text("utf-8"))
    assert report["gold_counts"][0]["sources"]["pending"] == 3


def test_a_job_cancelled_at_its_end_leaves_nothing_and_can_be_resumed(project, tmp_path, monkeypatch):
    label(project)
    job = making.start(project, Choices("v1", "MIT", "Messages."), None)
    with pytest.raises(InputError, match="is being made"):
        making.start(project, Choices("v1", "MIT", "Messages."), None)
    with monkeypatch.context() as patched:
        patched.setattr(making.archive, "pack", lambda *args: control.cancel(job))
        work()
    assert not Release.objects.exists() and not list(tmp_path.rglob("*.zip"))
    control.resume(job)
    work()
    assert making.verify(project.releases.get()) > 10


def test_the_page_and_the_api_make_list_and_hand_out_releases(project, lead, as_lead):
    label(project)
    sent = {"licence": "Research only", "description": "Messages.", "round": "main"}
    form = sent | {"name": "v1", "pending": "refuse", "names": "refuse"}
    assert "add up to 50" in as_lead.post("/p/study/releases/", form | {"splits": "train=50"}).text
    assert as_lead.post("/p/study/releases/", form).status_code == 302
    api, token = (
        "/api/v1/projects/study/releases/",
        {"Authorization": f"Token {accounts.new_token(lead, 't')}"},
    )
    job = as_lead.post(api, sent | {"name": "v2", "seed": 1}, content_type="application/json", headers=token)
    work()
    made = as_lead.get(job["Location"], headers=token).json()["result"]["release"]
    listed = as_lead.get(api, headers=token).json()["results"]
    assert [(one["name"], one["summary"]["splitting"]["seed"]) for one in listed] == [("v2", 1), ("v1", 0)]
    assert listed[0]["sha256"] in as_lead.get("/p/study/releases/").text
    for url in (f"{api}{made}/download/", f"/p/study/releases/{made}/download/"):
        packed = ZipFile(io.BytesIO(b"".join(as_lead.get(url, headers=token))))
        assert b"license: other" in packed.read("study-v2/README.md")
    assert project.events.filter(text="Downloaded the release “v2”.", actor="lead").count() == 2


def test_a_name_in_a_reason_for_leaving_out_is_not_published(project, lead, tmp_path):
    label(project)
    round, rater = Round.objects.get(), project.raters.get(name="giacomo")
    exclusions.leave_out(round, rater, "Giacomo “guessed”", None)
    team.label_all(team.member(project, "stand-in"), round, team.NO | {"strength": 1})
    with pytest.raises(CommandError, match="“Giacomo” in a reason for leaving a rater out\\."):
        release(tmp_path, "--pending", "keep")
    masked = release(tmp_path, "--pending", "keep", "--names", "mask")
    for path in ("README.md", "agreement/report.json", "agreement/report.html"):
        text = (masked / path).read_text("utf-8")
        assert "Giacomo" not in text and "REDACTED" in text and "he lead left out 10 answers" in text


def test_a_name_in_the_reason_for_leaving_someone_out_or_in_the_schemas_is_found(db, tmp_path):
    source = "name: marisol-labels\nquestions: [{name: hate, type: choice, options: [a, b]}]"
    project = team.new_project(source=source)
    team.add_items(project, 2)
    given = [(f"en-{n}", name, "a") for n, name in enumerate(PEOPLE[:2])]
    round = import_answers(project, table(("item", "rater", "hate"), *given)).round
    exclusions.leave_out(round, project.raters.get(name="giacomo"), "Giacomo clicked at random", None)
    options = ("--pending", "keep", "--splits", "train=100")
    with pytest.raises(CommandError, match="“Giacomo” in a reason for leaving a rater out"):
        release(tmp_path, *options)
    folder = release(tmp_path, *options, "--names", "mask")
    assert "REDACTED clicked at random" in (folder / "README.md").read_text("utf-8")
    for path in (path for path in folder.rglob("*") if path.is_file()):
        assert not [name for name in PEOPLE if name.encode() in path.read_bytes().lower()], path


def test_the_card_gives_both_rules_where_only_some_items_were_labelled_again(project, tmp_path):
    team.add_items(project, 3)
    given = [(f"en-{n}", name, "NO", "NO", 1) for n, name in ("0a", "1a", "2a", "2b", "2c")]
    import_answers(project, table(("item", "rater", "hs_implicit", "stereotype", "strength"), *given))
    card = (release(tmp_path, "--splits", "train=100") / "README.md").read_text("utf-8")
    assert "more than half of the raters" in card and "for the 1 item with several answers" in card


def test_the_card_counts_the_items_that_have_no_text(project, tmp_path):
    given = table(("item", "rater", "hs_implicit", "stereotype", "strength"), ("1", "a", "NO", "NO", 1))
    import_answers(project, given, add_items=True, language="en")
    card = (release(tmp_path, "--splits", "train=100") / "README.md").read_text("utf-8")
    assert "placeholder for a text, as only their answers were imported: 1 item." in card
