import json
from collections import Counter
from zipfile import ZipFile

from counterscope_site.backups import archive


def test_a_backup_taken_while_people_label_is_one_moment(lab, tmp_path):
    team = lab.team("backup", 1000, 4)
    with team.labelling(pause=0.02):
        team.wait_for_answers()
        before = team.saved
        lab.site.command("backup", tmp_path / "site.zip")
        team.wait_for_answers()
    assert not team.failures

    with ZipFile(tmp_path / "site.zip") as backup:
        tables = json.loads(backup.read(archive.MANIFEST))["tables"]
        assignments, revisions, tasks, votes = (
            [
                dict(zip(tables[name]["columns"], json.loads(line), strict=True))
                for line in backup.read(archive.table_entry(name)).splitlines()
            ]
            for name in ("annotator_assignment", "annotator_revision", "annotator_task", "annotator_vote")
        )
    assert before.items() <= {row["id"]: row["comment"] for row in assignments}.items()
    assert {row["id"] for row in assignments if row["revision"]} == {
        row["assignment_id"] for row in revisions
    }
    counted = [(row["task_id"], row["rater_id"]) for row in assignments if row["state"] == "answered"]
    assert set(counted) == {(row["task_id"], row["rater_id"]) for row in votes}
    assert Counter(task for task, _ in counted) == {
        row["id"]: row["answers"] for row in tasks if row["answers"]
    }
