"""Fills an empty database with a simulated campaign, by SQL: python -m benchmarks.web.campaign ITEMS

The project `big` has a main round with an overlap of 3, in three languages, and 500 annotators. Nine tasks
in ten are complete, with their revisions, votes and gold. One in fifty waits for an adjudicator.
"""

import json
import sys

import django

ANNOTATORS, LANGUAGES = 500, ("en", "es", "it")
PLAIN = {"hs_implicit": "NO", "stereotype": "NO"}
FULL = {
    "hs_implicit": "NO",
    "stereotype": "YES_EXPLICIT",
    "scope": "MAJORITY",
    "traits": ["MORAL_CRIMINAL_THREAT"],
}
SCOPES = ("MAJORITY", "UNIVERSAL", "ESSENTIALIST")
TEXT = "is simulated, and about as long as the messages that annotators read in a real campaign."


def build(items: int) -> None:
    from django.core.management.color import no_style
    from django.db import connection, transaction

    from annotator import projects, rounds, schema_files
    from annotator.models import Assignment, Import, Item, Round, Task
    from annotator.raters import rater_for
    from benchmarks.web.floor import Note
    from counterscope.core import accounts, home

    home.prepare()
    with connection.schema_editor() as editor:
        editor.create_model(Note)
    with transaction.atomic():
        project = projects.create_project("big", schema_files.built_in_source("stereotypes"))
        project.languages = list(LANGUAGES)
        project.save()
        accounts.grant(project, accounts.account_named("lead"), {"lead": [], "adjudicator": []})
        people = [accounts.account_named(f"annotator-{number}") for number in range(ANNOTATORS)]
        raters = [rater_for(project, person).pk for person in people]
        for person in people:
            accounts.grant(project, person, {"annotator": []})
        source = Import.objects.create(project=project, files="simulated", finished=True)
        with rounds.building(project, "main", "main", projects.labelling_schema(project), 3) as round:
            Round.objects.filter(pk=round.pk).update(languages=LANGUAGES)
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        # Nothing here need survive a crash, and the keys are right by construction.
        for setting in (
            ["SET session_replication_role = replica", "SET work_mem = '256MB'"]
            if postgres
            else ["PRAGMA foreign_keys = OFF", "PRAGMA journal_mode = OFF", "PRAGMA cache_size = -2000000"]
        ):
            cursor.execute(setting)
        _fill(cursor, postgres, items, project.pk, source.pk, round, raters[0])
        for statement in connection.ops.sequence_reset_sql(no_style(), [Item, Task, Assignment]):
            cursor.execute(statement)
        if postgres:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have, in the course of a campaign


def _fill(cursor, postgres, items, project, source, round, first_rater):
    from django.db import connection, models

    from annotator.models import Assignment, Gold, Item, Revision, Task, Vote

    def data(value):
        return f"'{json.dumps(value)}'" + "::jsonb" * postgres

    def insert(model, rows, **columns):
        """Columns that are not named get their default."""
        values = []
        for field in model._meta.concrete_fields:
            if field.column not in columns and not isinstance(field, models.AutoField):
                columns[field.column] = "%s"
                values.append(field.get_db_prep_save(field.get_default(), connection))
        selected = ", ".join(sql if sql == "%s" else str(sql).replace("%", "%%") for sql in columns.values())
        names = ", ".join(f'"{name}"' for name in columns)
        table, rows = model._meta.db_table, rows.replace("%", "%%")
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {selected} FROM {rows}", values)
        print(f"{table}: {cursor.rowcount:,} rows", file=sys.stderr)

    def case(number, options):
        whens = " ".join(f"WHEN {at} THEN {option}" for at, option in enumerate(options))
        return f"CASE {number} {whens} END"

    cursor.execute(
        "CREATE TEMPORARY TABLE numbers AS WITH RECURSIVE counting(n) AS (SELECT CAST(1 AS bigint) UNION "
        f"ALL SELECT n + 1 FROM counting WHERE n < {items}) SELECT n FROM counting"
    )
    language, complete = case("n % 3", [f"'{code}'" for code in LANGUAGES]), "n % 10 > 0"
    disputed, when = "n % 50 = 1", "'2026-01-01 00:00:00'"
    insert(
        Item,
        "numbers",
        id="n",
        project_id=project,
        source_id=source,
        key="'item-' || n",
        language=language,
        text=f"'Message ' || n || ' {TEXT}'",
        twin_key="'twin-' || n",
        parallel_id="'shared-' || (n / 3)",
        target="'Group ' || (n % 7)",
    )
    insert(
        Task,
        "numbers",
        id="n",
        round_id=round.pk,
        item_id="n",
        language=language,
        position="n * 2654435761 % 2147483647",
        overlap=3,
        free=f"CASE WHEN {complete} THEN 0 ELSE 3 END",
        answers=f"CASE WHEN {complete} THEN 3 ELSE 0 END",
    )
    slots = f"numbers CROSS JOIN (SELECT 0 AS slot UNION SELECT 1 UNION SELECT 2) AS slots WHERE {complete}"
    rater = f"{first_rater} + (n / 10 + 167 * slot) % {ANNOTATORS}"
    scope = f"CASE WHEN {disputed} THEN slot ELSE 0 END"
    full = case(scope, [data(FULL | {"scope": one}) for one in SCOPES])
    answer = {
        "values": case("n % 2", [data(PLAIN), full]),
        "comment": "CASE WHEN n % 997 = slot THEN 'A simulated comment' ELSE '' END",
        "flagged": "n % 4999 = slot",
        "text_digest": "'simulated'",
        "guidelines_id": round.guidelines_id,
    }
    insert(
        Assignment,
        slots,
        id="3 * n + slot",
        round_id=round.pk,
        task_id="n",
        rater_id=rater,
        state="'answered'",
        slot="slot",
        overlap=3,
        **dict.fromkeys(("leased_at", "expires_at", "done_at"), when),
        revision=1,
        **answer,
    )
    insert(Revision, slots, assignment_id="3 * n + slot", number=1, **answer)

    questions = "(SELECT 0 AS q UNION SELECT 1 UNION SELECT 2 UNION SELECT 3) AS questions"
    name, asked = case("q", [f"'{question}'" for question in FULL]), "(n % 2 = 1 OR q < 2)"

    def value(scope):
        full = [data(FULL["hs_implicit"]), data(FULL["stereotype"]), scope, data(FULL["traits"])]
        return f"CASE WHEN n % 2 = 1 THEN {case('q', full)} WHEN q < 2 THEN {data('NO')} END"

    insert(
        Vote,
        slots.replace(" WHERE", f" CROSS JOIN {questions} WHERE") + f" AND {asked}",
        task_id="n",
        rater_id=rater,
        question=name,
        value=value(case(scope, map(data, SCOPES))),
    )
    pending = f"({disputed} AND q = 2)"
    insert(
        Gold,
        f"numbers CROSS JOIN {questions} WHERE {complete}",
        round_id=round.pk,
        task_id="n",
        question=name,
        value=value(f"CASE WHEN NOT {disputed} THEN {data(SCOPES[0])} END"),
        source=f"CASE WHEN {pending} THEN 'pending' WHEN {asked} THEN 'unanimous' ELSE '' END",
        votes=f"CASE WHEN {asked} THEN 3 ELSE 0 END",
        basis="'simulated'",
        queued=pending,
    )


if __name__ == "__main__":
    django.setup()
    build(int(sys.argv[1]))
