"""Show that training learns: fine-tune a pretrained model on SBIC's pairs, and score it before and after.

python benchmarks/extractor_learning.py path/to/sbic.csv
"""

import argparse
import csv
import html
import json
import time
from pathlib import Path
from statistics import fmean

import torch

from counterscope.inference.seq2seq.pairs import Pair, count_messages, fold, split_pairs
from counterscope.inference.seq2seq.recipe import Recipe
from counterscope.inference.seq2seq.scores import evaluate, held_out_cases
from counterscope.inference.seq2seq.training import Training

METRICS = ("rouge1", "rouge2", "rougeL", "chrf", "bleu")
RATES = ("copy", "loop", "wrong_language")
POINTS = 6


def read_sbic(path: Path) -> list[Pair]:
    """`targetStereotype` holds a JSON list of statements or, in the official files, a single one."""
    pairs = []
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cell = row["targetStereotype"]
            statements = json.loads(cell) if cell.startswith('["') else [cell]
            pairs += [Pair(html.unescape(row["post"]), text, "en") for text in statements if text.strip()]
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sbic", type=Path)
    parser.add_argument("--base", default="google/flan-t5-small")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    parser.add_argument("--most-pairs", type=int, help="train on no more pairs than this, evenly spaced")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    train, held_out = split_pairs(read_sbic(options.sbic))
    if options.most_pairs and options.most_pairs < len(train):
        train = [train[i * len(train) // options.most_pairs] for i in range(options.most_pairs)]
    recipe = Recipe(
        options.base, options.epochs, learning_rate=options.learning_rate, max_statement_tokens=24
    )
    training = Training(recipe, train)
    print(f"{recipe}, revision {training.base_revision}, on {training.device}")
    for name, pairs in (("Training", train), ("Held out", held_out)):
        print(f"{name}: {len(pairs):,} pairs of {count_messages(pairs).total():,} messages")

    # One statement of each message is enough to watch the loss, at a third of the cost.
    watched = list({fold(pair.message): pair for pair in held_out}.values())
    before = evaluate(training.extractor(), train, held_out)
    print("\n| Step | Training loss | Held-out loss |\n|---|---|---|")
    print(f"| 0 | | {training.held_out_loss(watched):.2f} |", flush=True)
    marks = {round(training.total_steps * point / POINTS) for point in range(1, POINTS + 1)}
    losses, started = [], time.process_time()
    for step, loss in training:
        losses.append(loss)
        if step in marks:
            print(f"| {step} | {fmean(losses):.2f} | {training.held_out_loss(watched):.2f} |", flush=True)
            losses.clear()
    print(f"\n{time.process_time() - started:.0f} CPU-seconds, held-out losses included")

    after = evaluate(training.extractor(), train, held_out)
    scores = after["languages"]["en"]["scores"]
    rows = {
        "Copy the message": scores["copy_message"],
        "Commonest statement": scores["commonest_statement"],
        "Before training": before["languages"]["en"]["scores"]["model"],
        "After training": scores["model"],
    }
    print(f"\n| {len(held_out_cases(held_out))} messages | {' | '.join(METRICS + RATES)} |")
    print("|---" * (1 + len(METRICS + RATES)) + "|")
    for name, row in rows.items():
        cells = [f"{row[metric]:.1f}" for metric in METRICS] + [f"{row['rates'][flag]:.1%}" for flag in RATES]
        print(f"| {name} | {' | '.join(cells)} |")
    print("", *scores["model"]["signatures"].values(), *after["warnings"], sep="\n")


if __name__ == "__main__":
    main()
