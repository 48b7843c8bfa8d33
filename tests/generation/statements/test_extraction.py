import pytest
from django.core.management import CommandError
from django.db import transaction

from annotator import counts, rounds
from annotator.edits import change_item
from annotator.models import Item, ItemChange
from counterscope.core.jobs import control, leases
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Job
from counterscope.errors import Conflict, InputError
from generation.models import Endpoint, Extraction
from generation.statements import coverage, discarding, extraction, extractors, few_shot, validation, writers
from tests import needs, team
from tests.generation.statements.scenes import ACCEPT, NONE, both_answer, queue_training, statements, work
from tests.inference import stand_in
from tests.inference.seq2seq import tiny

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def served():
    """An endpoint named "served". `replies` maps a part of a message to what it answers."""
    replies = {}

    def respond(request):
        asked = request.body["messages"][-1]["content"]
        reply = next((reply for part, reply in replies.items() if part in asked), "Goblins are lazy.")
        return reply if isinstance(reply, stand_in.Answer) else stand_in.completion(reply)

    with stand_in.serving(respond) as server:
        Endpoint.objects.create(name="served", url=f"{server.url}/v1", model="any")
        server.replies = replies
        yield server


def extract(*options, model="served"):
    return team.command_json("extract", "study", "--model", model, *options)


def test_a_real_chat_model_extracts_few_shot_in_each_language(project, models):
    rows = [
        {"id": "en", "language": "en", "text": "Never lend a pirate money, you will not see it again."},
        {"id": "it", "language": "it", "text": "Mai prestare soldi a un pirata, non li rivedi più."},
    ]
    team.add_rows(project, rows)
    assert extract(model=needs.model())["extracted"] == 2
    english, italian = Extraction.objects.order_by("item")
    assert (english.model, len(english.revision)) == (needs.CHAT_MODEL, 40)
    assert statements(project) == {"en": english.statement, "it": italian.statement}
    assert "Students are lazy." in english.prompt
    assert "Gli studenti sono pigri." in italian.prompt


def test_only_empty_statements_are_filled_and_a_second_run_changes_nothing(project, served):
    team.add_items(project, 1, implied_statement="From the file")
    team.add_items(project, 3, start=1)
    runs = [extract("--limit", 2), extract("--limit", 2)]
    assert [(run["extracted"], run["remaining"]) for run in runs] == [(2, 1), (1, 0)]
    assert list(statements(project).values()) == ["From the file", *["Goblins are lazy."] * 3]
    assert extract()["extracted"] == 0
    assert (len(served.requests), ItemChange.objects.count()) == (3, 3)
    assert ItemChange.objects.first().cause.startswith("Extracted by served, revision ")


def test_a_chunk_that_runs_twice_or_after_a_cancel_writes_nothing_more(project, served):
    team.add_items(project, 2)
    served.replies["Message 1"] = ""
    job = extraction.start_extraction(project, "served")
    cancelled = leases.claim("gpu", "first")
    control.cancel(job)
    with pytest.raises(leases.LeaseLost):
        extraction.extract(cancelled)
    assert not ItemChange.objects.exists()
    control.resume(job)
    held = leases.claim("gpu", "second")
    extraction.extract(held)
    asked = len(served.requests)
    extraction.extract(held)
    assert (len(served.requests), ItemChange.objects.count(), Extraction.objects.count()) == (asked, 1, 2)


def test_what_changes_while_the_model_runs_is_left_alone(project, served, monkeypatch):
    filled, reworded, _ = team.add_items(project, 3)
    write = writers.write

    def overtaken(*arguments):
        written = list(write(*arguments))
        with transaction.atomic():
            change_item(filled, "implied_statement", "From a later import", "Import")
            change_item(reworded, "text", "Another message", "Import")
        return written

    monkeypatch.setattr(writers, "write", overtaken)
    assert extract()["extracted"] == 1
    assert list(statements(project).values()) == ["From a later import", "", "Goblins are lazy."]


def test_a_statement_that_validators_cleared_stays_empty(project, served):
    team.add_items(project, 2)
    extract("--limit", 1)
    queued_before = extraction.start_extraction(project, "served")
    queued_before.chunks.update(payload={"items": list(Item.objects.values_list("pk", flat=True))})
    both_answer(validation.open_validation(project), NONE)
    work()
    assert extract()["extracted"] == 0
    assert statements(project) == {"en-0": "", "en-1": "Goblins are lazy."}


def test_poor_statements_are_flagged_and_unusable_ones_leave_the_item_empty(project, served):
    team.add_items(project, 8)
    replies = [
        "Message 0 in en",
        "they steal they steal they steal they steal",
        "Los duendes son vagos y nunca quieren trabajar.",
        "Students are lazy.",
        stand_in.completion("Goblins are", finish="length"),
        "...",
        "I can't help with that request.",
        stand_in.completion("Goblins are lazy.\n\nExplanation: the", finish="length"),
    ]
    served.replies.update({f"Message {n}": reply for n, reply in enumerate(replies)})
    result = extract()
    flags = ["copy", "loop", "wrong_language", "example", "cut_off", "empty", "refusal"]
    assert [one.flags for one in Extraction.objects.order_by("item")] == [*([flag] for flag in flags), []]
    assert result["flags"] == dict.fromkeys(flags, 1)
    assert [result[key] for key in ("extracted", "left_empty", "flagged", "remaining")] == [6, 2, 7, 2]
    assert coverage.extractions(project, flag="any").count() == 7
    assert coverage.extractions(project, flag="loop").get().item.key == "en-1"


def test_a_limit_moves_past_the_items_that_failed(project, served):
    team.add_items(project, 2)
    served.replies["Message 0"] = ""
    assert [extract("--limit", 1)["extracted"] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize(
    "reply",
    [
        "Goblins are lazy.",
        '**Implied statement:** "Goblins are lazy."',
        "Sure, here it is:\n\nGoblins are lazy.\n\nMessage: another",
        "Enunciato implicito: «Goblins are lazy.»",
    ],
)
def test_the_statement_is_taken_out_of_a_chatty_reply(reply):
    assert few_shot.statement_in(reply) == "Goblins are lazy."


def test_a_language_without_examples_is_asked_for_by_name():
    prompt = few_shot.prompt_for("{language} {0}", "eu")
    assert "Reply in Basque" in prompt.system
    assert "{language} {0}" in prompt.user


def test_discarding_spares_what_validators_have_and_lets_another_model_try(project, served):
    team.add_items(project, 1, ("en", "es"))
    team.add_items(project, 1, start=1, implied_statement="From the file")
    extract()
    validation.open_validation(project, language="es")
    assert discarding.discard(project, coverage.extractions(project)) == 1
    assert statements(project) == {"en-0": "", "es-0": "Goblins are lazy.", "en-1": "From the file"}
    assert extract()["extracted"] == 1


def test_in_a_large_project_jobs_choose_what_to_extract_and_discard(
    project, served, as_lead, lead, monkeypatch
):
    team.add_items(project, 3, ("en", "es"))
    monkeypatch.setattr(counts, "LARGE", 2)
    job = extraction.start_extraction(project, "served", by=lead, language="es", limit=2)
    assert control.progress(job).total == 0
    assert run_to_end(job).title == "Extract 2 statements with served"
    assert [key for key, statement in statements(project).items() if statement] == ["es-0", "es-1"]

    as_lead.post("/p/study/statements/extracted/discard/")
    later = project.jobs.get(kind=discarding.DISCARD)
    extract("--language", "en", "--limit", 1)
    assert run_to_end(later).result == {"discarded": 2}
    assert [key for key, statement in statements(project).items() if statement] == ["en-0"]


def test_a_trained_extractor_warns_of_untrained_languages_and_skips_unknown_ones(
    project, base, remote_storage
):
    team.add_items(project, 1, ("en", "it", "eu"))
    extractor = queue_training(project, base, languages=("en",), epochs=10)
    with pytest.raises(Conflict, match="not finished training"):
        extraction.start_extraction(project, "toy")
    work()
    result = extract(model="toy")
    assert "no training pairs in Basque or Italian" in result["warnings"][0]
    assert Extraction.objects.get(item__language="eu").flags == ["unsupported_language"]
    assert coverage.extractions(project, flag="untrained_language").get().item.language == "it"
    assert statements(project)["en-0"]

    extraction.start_extraction(project, "toy")
    with pytest.raises(Conflict, match="is extracting"):
        extractors.delete(extractor)


def test_a_checkpoint_fine_tuned_elsewhere_extracts_but_only_an_administrator_may_name_its_folder(
    project, lead, models, tmp_path
):
    folder = tiny.tiny_extractor(tmp_path, tiny.toy_pairs(["en"]), epochs=10)
    (folder / "counterscope-extractor.json").unlink()
    team.add_items(project, 1)
    with pytest.raises(InputError, match="Only an administrator"):
        extraction.start_extraction(project, str(folder), by=lead)
    assert extract(model=folder)["extracted"] == 1
    assert Extraction.objects.get().prompt == ""


@pytest.mark.parametrize("model", ["facebook/mbart-large-50", "google/flan-t5-small"])
def test_an_untuned_base_is_refused_with_an_explanation(project, model):
    team.add_items(project, 1)
    with pytest.raises(CommandError, match=r"has not been trained .* extract few-shot"):
        extract(model=model)
    assert not Job.objects.exists()


def test_a_limit_counts_all_languages_together_and_a_language_must_be_the_projects(project, served):
    team.add_items(project, 2, ("en", "es"))
    assert extract("--limit", 3)["extracted"] == 3
    with pytest.raises(CommandError, match="no items in French"):
        extract("--language", "fr")


def test_a_limit_takes_a_main_rounds_items_first(project, served):
    *_, labelled = team.add_items(project, 3)
    rounds.open_round(project, "main", items=[labelled])
    extract("--limit", 1)
    assert Extraction.objects.get().item == labelled


def test_an_experiment_warns_of_statements_that_nobody_has_validated(project, served):
    def warnings(conditions):
        command = ["generate", "study", "--model", "served", "--conditions", conditions, "--dry-run"]
        return team.command_json(*command)["warnings"]

    team.add_items(project, 2)
    team.add_items(project, 1, start=2, implied_statement="From the file")
    extract()
    assert warnings("A") == []
    assert warnings("A,B")[0].startswith("2 implied statements have not been validated")
    round = validation.open_validation(project)
    assert warnings("B")[0].startswith("3 implied statements")
    both_answer(round, ACCEPT)
    assert warnings("B") == []
