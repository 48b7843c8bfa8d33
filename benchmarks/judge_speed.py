"""Judging by probabilities against a plain loop that has `generate` write the JSON for one reply at a time.

    python benchmarks/judge_speed.py path/to/ML_MTCONAN_KN_Train_Set.csv

SmolLM2-360M in float32 on one CPU thread, with the built-in rubric and human-written replies in English,
Spanish and Italian. Both sides get the same prompt. Times are CPU seconds, and include rendering, tokenising
and reading the rubric, but not loading. The loop is greedy, is never asked twice, and is stopped at the first
closing brace. It fails if the target is missed.
"""

import argparse
import csv
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import torch

from annotator import schema_files
from counterscope.inference import judging
from counterscope.inference.engine import Prompt
from counterscope.inference.local import LocalEngine
from evaluation.judges.rubrics import build_rubric

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
SCHEMA = "counterspeech-quality"
TARGET = 3


def built_in_rubric() -> judging.Rubric:
    schema = schema_files.parse((FIXTURES / "schemas" / f"{SCHEMA}.yaml").read_text(encoding="utf-8"))
    guidelines = (FIXTURES / "guidelines" / SCHEMA / "en.md").read_text(encoding="utf-8")
    return build_rubric(schema, {"en": guidelines})


def real_pairs(path: Path, count: int) -> list[tuple[str, str]]:
    """Spread evenly over the file. No two share a message, which the engine would read only once."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["LANG"])
    pairs = list({row["HS"]: row["KN_CN"] for row in rows if row["LANG"] in ("EN", "ES", "IT")}.items())
    return pairs[:: len(pairs) // count][:count]


def write_json(model: Any, tokenizer: Any, prompt: Prompt, most: int, closers: list[int]) -> tuple[str, int]:
    inputs = tokenizer.apply_chat_template(prompt.messages(), add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**inputs, do_sample=False, max_new_tokens=most, eos_token_id=closers)
    new = tokens[0, inputs["input_ids"].shape[1] :]
    return tokenizer.decode(new, skip_special_tokens=True), len(new)


def parses(text: str, rubric: judging.Rubric) -> bool:
    try:
        return bool(judging.read_scores(text, rubric.scales))
    except judging.Unreadable:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("replies", type=Path, help="ML_MTCONAN_KN_Train_Set.csv")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--count", type=int, default=24, help="replies judged by probabilities (default: 24)")
    parser.add_argument("--every", type=int, default=4, help="the loop takes every Nth of them (default: 4)")
    options = parser.parse_args()
    os.environ.update(COUNTERSCOPE_DEVICE="cpu", COUNTERSCOPE_DTYPE="float32")
    torch.set_num_threads(1)

    rubric, engine = built_in_rubric(), LocalEngine(options.model)
    prompts = [rubric.prompt(*pair) for pair in real_pairs(options.replies, options.count)]
    loaded = engine.loaded()
    model, tokenizer = loaded.model, loaded.chat.tokenizer
    braces = {token for text, token in tokenizer.get_vocab().items() if "}" in text}
    closers = sorted(loaded.end_tokens | braces)
    write_json(model, tokenizer, Prompt("", "Hello"), 2, closers)

    start = time.process_time()
    verdicts = [verdict for _, verdict in judging.by_probabilities(engine, rubric, prompts)]
    ours = (time.process_time() - start) / len(prompts)
    lengths = [len(loaded.chat.render(prompt).tokens) for prompt in prompts]
    masses = [verdict.mass for verdict in verdicts if verdict.mass]
    print(f"prompts of {min(lengths)} to {max(lengths)} tokens, {len(loaded.weigher.trunk.tokens)} shared")
    print(
        f"probabilities  {ours:.2f} s a reply; {len(masses)} of {len(prompts)} scored; "
        f"{min(masses):.0%} to {max(masses):.0%} of the mass on the digits",
        flush=True,
    )

    most = judging.json_sampling(rubric.scales).max_new_tokens
    start = time.process_time()
    answers = [write_json(model, tokenizer, prompt, most, closers) for prompt in prompts[:: options.every]]
    plain = (time.process_time() - start) / len(answers)
    written = [count for _, count in answers]
    needed = len(tokenizer.tokenize("{" + ", ".join(f'"{scale.name}": 3' for scale in rubric.scales) + "}"))
    print(
        f"JSON loop      {plain:.2f} s a reply; {sum(parses(text, rubric) for text, _ in answers)} of "
        f"{len(answers)} parsed; {min(written)} to {max(written)} new tokens, mean "
        f"{statistics.fmean(written):.0f} (a bare valid answer has {needed})"
    )
    print(
        f"mean prompt: {statistics.fmean(lengths):.0f} tokens by probabilities, "
        f"{statistics.fmean(lengths[:: options.every]):.0f} in the loop"
    )
    print(f"{plain / ours:.1f}× as fast")

    # So that the result cannot rest on a small model's rambling.
    start = time.process_time()
    write_json(model, tokenizer, prompts[lengths.index(min(lengths))], 1, closers)
    floor = time.process_time() - start
    print(f"{floor / ours:.1f}× as fast as the loop takes to read the shortest prompt and write one token")
    return 0 if plain >= TARGET * ours else 1


if __name__ == "__main__":
    sys.exit(main())
