"""The local engine against a plain loop that calls `generate` for one prompt at a time.

    python benchmarks/generation_speed.py path/to/ML_MTCONAN_KN_Train_Set.csv

SmolLM2-360M in float32 on one CPU thread, with 32 condition-D prompts. Times are CPU seconds, and include
rendering, tokenising and prefill but not loading. It fails if the replies differ or the target is missed.
"""

import argparse
import csv
import os
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from counterscope.inference.engine import Prompt, Sampling
from counterscope.inference.local import LocalEngine
from counterscope.inference.prefixes import shared_openings
from generation.prompts import builtin_conditions, render

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROMPTS = 32
FIXED_TOKENS = 48
TARGET = 5


@dataclass
class Run:
    replies: list[tuple[str, int]]
    seconds: float

    @property
    def rate(self) -> float:
        return sum(tokens for _, tokens in self.replies) / self.seconds

    def __str__(self) -> str:
        return f"{len(self.replies)} replies in {self.seconds:.1f} s, {self.rate:.1f} tokens a second"


def condition_d_prompts(path: Path) -> list[Prompt]:
    """The data set has no labels or statements, so labels take turns and a message is its own statement."""
    with path.open(encoding="utf-8", newline="") as file:
        messages = list(dict.fromkeys(row["HS"] for row in csv.DictReader(file) if row["LANG"] == "EN"))
    template = builtin_conditions()["D"]
    prompts = []
    for number, message in enumerate(messages[:: len(messages) // PROMPTS][:PROMPTS]):
        values = {
            field.name: field.options[number % len(field.options)][0] if field.options else message
            for field in template.fields
        }
        prompts.append(render(template, values | {"message": message, "language": "en"}))
    return prompts


def run_engine(engine: LocalEngine, prompts: list[Prompt], sampling: Sampling) -> Run:
    # Otherwise the second run would not pay for the shared prompt.
    engine.loaded().openings.clear()
    start = time.process_time()
    found = dict(engine.generate(prompts, sampling))
    seconds = time.process_time() - start
    return Run([(found[index].text, found[index].new_tokens) for index in sorted(found)], seconds)


def run_plain(model: Any, tokenizer: Any, prompts: list[Prompt], sampling: Sampling, ends: set[int]) -> Run:
    model.generation_config.eos_token_id = sorted(ends) or None
    replies = []
    start = time.process_time()
    for prompt in prompts:
        inputs = tokenizer.apply_chat_template(
            prompt.messages(), add_generation_prompt=True, return_tensors="pt"
        )
        tokens = model.generate(
            **inputs,
            do_sample=False,
            repetition_penalty=sampling.repetition_penalty,
            max_new_tokens=sampling.max_new_tokens,
        )[0, inputs["input_ids"].shape[1] :]
        replies.append((tokenizer.decode(tokens, skip_special_tokens=True).strip(), len(tokens)))
    return Run(replies, time.process_time() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("messages", type=Path, help="ML_MTCONAN_KN_Train_Set.csv")
    parser.add_argument(
        "--only", choices=["fixed", "free"], help="48 tokens each, or left to end by themselves"
    )
    parser.add_argument(
        "--every", type=int, default=4, help="the plain loop takes every Nth of the free replies (default: 4)"
    )
    options = parser.parse_args()
    os.environ.update(COUNTERSCOPE_DEVICE="cpu", COUNTERSCOPE_DTYPE="float32")
    torch.set_num_threads(1)

    prompts = condition_d_prompts(options.messages)
    engine = LocalEngine(MODEL)
    loaded = engine.loaded()
    tokenizer, end_tokens = loaded.chat.tokenizer, loaded.end_tokens
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    rows = [loaded.chat.render(prompt).tokens for prompt in prompts]
    shared = min(length for length, _ in shared_openings(rows))
    print(f"{len(rows)} prompts of {min(map(len, rows))} to {max(map(len, rows))} tokens, {shared} shared")

    warm_up = [Prompt("", "Hello")], Sampling(temperature=0, max_new_tokens=2)
    run_engine(engine, *warm_up)
    run_plain(model, tokenizer, *warm_up, end_tokens)

    passed = True
    cases = {
        "fixed": (Sampling(temperature=0, max_new_tokens=FIXED_TOKENS), set(), 1),
        "free": (Sampling(temperature=0), end_tokens, options.every),
    }
    for name, (sampling, ends, every) in cases.items():
        if options.only not in (None, name):
            continue
        loaded.end_tokens = ends
        batched = run_engine(engine, prompts, sampling)
        lengths = [tokens for _, tokens in batched.replies]
        print(f"\n{name}: {min(lengths)} to {max(lengths)} new tokens, median {statistics.median(lengths):g}")
        print(f"  engine      {batched}", flush=True)
        plain = run_plain(model, tokenizer, prompts[::every], sampling, ends)
        same = sum(
            ours == theirs for ours, theirs in zip(batched.replies[::every], plain.replies, strict=True)
        )
        print(f"  plain loop  {plain}")
        print(f"  {batched.rate / plain.rate:.1f}× as fast; {same} of {len(plain.replies)} replies identical")
        passed &= same == len(plain.replies) and (name == "free" or batched.rate >= TARGET * plain.rate)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
