import argparse
from typing import Any

from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.formats import counted
from counterscope.core.jobs.runner import run_to_end
from counterscope.inference.seq2seq.recipe import Recipe
from counterscope.tables.languages import language_name
from counterscope.tables.reading import read_table
from generation.statements import extractors, pair_sources, scores

SETTINGS = {
    "epochs": commands.positive,
    "batch_size": commands.positive,
    "learning_rate": float,
    "max_message_tokens": commands.positive,
    "max_statement_tokens": commands.positive,
    "seed": commands.whole,
}


class Command(commands.Command):
    help = (
        "Fine-tune a sequence-to-sequence model to write implied statements, for every project to use.\n"
        "If it is interrupted, the same command goes on from the last checkpoint."
    )
    example = "train_extractor sbic.csv --name sbic-t5 --base google/flan-t5-small --learning-rate 5e-4"

    def add_arguments(self, parser: CommandParser) -> None:
        defaults = Recipe()
        parser.add_argument("file", metavar="FILE", help="a table of messages and their statements")
        parser.add_argument("--name", required=True, help="what `extract --model` will call it")
        parser.add_argument(
            "--base",
            default=defaults.base,
            metavar="MODEL",
            help="a hub name or a folder (default: %(default)s)",
        )
        parser.add_argument(
            "--language", default="", metavar="L", help="for rows that name none (default: en)"
        )
        commands.add_map_argument(parser, ", ".join(pair_sources.ALIASES))
        for name, kind in SETTINGS.items():
            option, default = f"--{name.replace('_', '-')}", getattr(defaults, name)
            parser.add_argument(option, type=kind, default=default, metavar="N", help="default: %(default)s")

    def run(self, options: argparse.Namespace) -> dict[str, Any]:
        recipe = Recipe(base=options.base, **{name: getattr(options, name) for name in SETTINGS})
        given = pair_sources.from_table(read_table(options.file), options.language, dict(options.map))
        extractor = extractors.start_training(None, options.name, given, recipe)
        for note in given.notes:
            self.say(note)
        if extractor.checkpoint:
            self.say(f"Going on from the checkpoint at step {extractor.checkpoint_step:,}.")
        if extractor.job and not extractor.ready:
            run_to_end(extractor.job, self.say)
        extractor.refresh_from_db()
        for warning in extractor.scores["warnings"]:
            self.say(f"Warning: {warning}")
        return {
            "name": extractor.name,
            "recipe": extractor.recipe,
            "base_revision": extractor.base_revision,
            "steps": extractor.steps,
            "losses": extractor.losses,
            "held_out_losses": extractor.held_out_losses,
            **extractor.scores,
        }

    def describe(self, result: dict[str, Any]) -> str:
        (_, before), *_, (_, after) = result["held_out_losses"]
        lines = [
            f"Trained “{result['name']}” in {counted(result['steps'], 'step')}. "
            f"The held-out loss went from {before:.2f} to {after:.2f}."
        ]
        for one in scores.by_language(result):
            lines += [
                "",
                f"{language_name(one.language)}: {counted(one.train_pairs, 'training pair')}, "
                f"{counted(one.held_out_messages, 'held-out message')}",
            ]
            if one.rows:
                lines.append(f"{'':36}ROUGE-L   chrF   BLEU  wrong language")
            lines += [
                f"  {label:34}{row['rougeL']:7.1f}{row['chrf']:7.1f}{row['bleu']:7.1f}"
                f"{row['rates']['wrong_language']:16.1%}"
                for label, row in one.rows
            ]
        return "\n".join(lines)
