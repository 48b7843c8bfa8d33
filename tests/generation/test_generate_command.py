"""The command and “Try a message”, with a real model."""

import json

import pytest
from django.core.management import CommandError

from counterscope.core.jobs.runner import run_to_end
from counterscope.inference.engine import Sampling
from generation import trials
from generation.models import Experiment, Output
from tests import needs, team
from tests.generation.scenes import ALL, labelled


def test_every_condition_runs_to_the_end_and_records_how(project):
    labelled(project, 3, ("en", "es"))
    command = ["generate", "study", "--model", needs.model(), "--conditions", ALL.replace(" ", ",")]
    command += ["--language", "es", "--limit", 1, "--max-new-tokens", 4]
    result = team.command_json(*command)
    assert (result["replies"], result["generated"], result["reused"]) == (6, 6, 0)

    output = Output.objects.get(condition="D")
    assert output.text
    assert output.item.key == "es-0"
    assert all(part in output.prompt for part in ("Write in Spanish", "Scope: UNIVERSAL", "all thieves"))
    assert len(output.revision) == 40
    assert output.settings == vars(Sampling(max_new_tokens=4)) | {"seed": output.seed}
    assert output.new_tokens == 4 < output.prompt_tokens
    assert output.seconds > 0
    assert "cut_off" in output.flags
    assert f"about {output.words} words" in Output.objects.get(condition="A-long").prompt
    assert "Scope: UNIVERSAL" not in Output.objects.get(condition="C-shuffled").prompt

    assert "0 generated, 6 there already" in team.command(*command)
    assert Output.objects.count() == 6


def test_a_typed_message_is_answered_under_every_condition_that_it_can_feed(project):
    labelled(project)
    values = {"stereotype": "YES_EXPLICIT", "scope": "MAJORITY", "traits": ["MORAL_CRIMINAL_THREAT"]}
    job = trials.try_message(project, needs.model(), "They steal.", "en", values, Sampling(max_new_tokens=3))
    replies = run_to_end(job).result
    assert sorted(replies) == ["A", "C", "C-shuffled"]
    assert all(reply["text"] and "They steal." in reply["prompt"] for reply in replies.values())
    assert "Scope: MAJORITY" not in replies["C-shuffled"]["prompt"]
    assert not Output.objects.exists()


def test_a_folder_that_holds_no_model_fails_with_advice(project, tmp_path):
    needs.library("transformers")
    team.add_items(project, 1)
    with pytest.raises(CommandError, match="could not be loaded"):
        team.command("generate", "study", "--model", tmp_path, "--conditions", "A")


def test_a_dry_run_shows_prompts_and_starts_nothing(project):
    labelled(project)
    result = team.command_json("generate", "study", "--model", needs.CHAT_MODEL, "--dry-run")
    assert [prompt["condition"] for prompt in result["prompts"]] == list("ABCD")
    assert "Message 0 in en" in json.dumps(result)
    assert not Experiment.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "nothing to generate.*No gold yet: 1 item"),
        (["--max-new-tokens", "0"], "max_new_tokens must be"),
        (["--temperature", "nan"], "temperature must be"),
        (["--language", "klingonese"], "not a known language"),
        (["--limit", "0"], "whole number"),
    ],
)
def test_a_mistake_ends_with_a_message(project, arguments, said):
    team.add_items(project, 1)
    with pytest.raises(CommandError, match=said):
        team.command("generate", "study", "--model", needs.CHAT_MODEL, *arguments)
    assert not Experiment.objects.exists()
