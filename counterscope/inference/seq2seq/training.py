"""Fine-tuning, a step at a time, so that a job can report, stop and resume it."""

import hashlib
import json
import logging
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple
from pathlib import Path

import torch

from counterscope.errors import InputError
from counterscope.inference.devices import free_memory, is_out_of_memory, pick_device, pick_dtype
from counterscope.inference.engine import ModelError
from counterscope.inference.loading import explained, unload
from counterscope.inference.seq2seq import checkpoints
from counterscope.inference.seq2seq.card import Card
from counterscope.inference.seq2seq.codec import IGNORED, padded
from counterscope.inference.seq2seq.extraction import Extractor
from counterscope.inference.seq2seq.pairs import Pair
from counterscope.inference.seq2seq.recipe import Recipe, count_steps, learning_rate_at
from counterscope.inference.seq2seq.weights import load_codec, load_model, revision_of, within_positions

log = logging.getLogger(__name__)
Example = tuple[list[int], list[int]]
BATCHES_SORTED_TOGETHER = 20
MOST_GRADIENT_NORM = 1.0
BYTES_PER_WEIGHT = 16  # the weight, its gradient and two moments, in float32


class Training:
    """Iterating runs the remaining steps, and yields each one's number (from 1) and loss per token.

    To resume, give the same recipe and the same pairs in the same order.
    """

    def __init__(self, recipe: Recipe, train_pairs: Sequence[Pair], resume_from: Path | None = None) -> None:
        if not train_pairs:
            raise InputError("There are no pairs to train on.", code="too_few_pairs")
        self.recipe = recipe
        self.total_steps = count_steps(recipe, len(train_pairs))
        self._counts = dict(sorted(Counter(pair.language for pair in train_pairs).items()))
        described = json.dumps([asdict(recipe), [astuple(pair) for pair in train_pairs]])
        self._fingerprint = hashlib.sha256(described.encode()).hexdigest()
        position = checkpoints.read_position(resume_from, self._fingerprint) if resume_from else None
        self.step = position.step if position else 0
        self.rows_at_once = position.rows_at_once if position else recipe.batch_size

        source = resume_from or recipe.base
        self.codec = load_codec(source, recipe.base)
        self.codec.check(self._counts)
        self.base_revision = position.base_revision if position else revision_of(source)
        unload()
        self.device = pick_device()
        room = free_memory(self.device)
        self.model = load_model(source, self.codec, self.device, torch.float32)
        # Checked ahead, since on a CPU the system would kill the worker without a word.
        if BYTES_PER_WEIGHT * self.model.num_parameters() > room:
            raise self._too_large()
        if self.device.type == "cpu":
            # Loaded weights may map their file, and the next checkpoint may be written over it.
            for tensor in (*self.model.parameters(), *self.model.buffers()):
                tensor.data = tensor.data.clone()
        self._examples = self._encode(train_pairs)
        self._optimiser = self._make_optimiser()
        if resume_from:
            with explained(recipe.base):
                checkpoints.load_optimiser(resume_from, self._optimiser)

    def __iter__(self) -> Iterator[tuple[int, float]]:
        while self.step < self.total_steps:
            epoch, done = divmod(self.step, self.total_steps // self.recipe.epochs)
            for batch in self._batches(epoch)[done:]:
                loss = self._learn(batch)
                self.step += 1
                yield self.step, loss

    def held_out_loss(self, pairs: Sequence[Pair]) -> float:
        """Cross-entropy per statement token, without dropout. It does not disturb the run."""
        if not pairs:
            raise InputError("There are no held-out pairs to measure the loss on.", code="too_few_pairs")
        examples = sorted(self._encode(pairs), key=lambda example: len(example[0]))
        self.model.eval()
        with torch.no_grad():
            loss = self._within_memory(lambda: sum(part.item() for part in self._losses(examples)))
        return self._finite(loss)

    def extractor(self) -> Extractor:
        """The model as it stands, to be scored without loading a second copy."""
        revision = f"{self.base_revision}+{self.step}"
        return Extractor(self.model, self.codec, revision, self._card())

    def save_model(self, folder: Path) -> None:
        """A folder for `open_extractor`, and for transformers' own `from_pretrained`."""
        self._save_weights(folder)
        self._card().write(folder)

    def save_checkpoint(self, folder: Path) -> None:
        """Plain files with no subfolders, three times the size of the model in all."""
        checkpoints.begin(folder)
        self._save_weights(folder)
        checkpoints.save_optimiser(folder, self._optimiser)
        position = checkpoints.Position(self.step, self.rows_at_once, self.base_revision, self._fingerprint)
        checkpoints.finish(folder, position)

    def _save_weights(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.model.save_pretrained(folder)
        self.codec.tokenizer.save_pretrained(folder)

    def _card(self) -> Card:
        return Card(self.recipe.base, self.base_revision, self.recipe, self._counts, self.step)

    def _encode(self, pairs: Sequence[Pair]) -> list[Example]:
        messages = self.codec.encode(
            [(pair.message, pair.language) for pair in pairs],
            within_positions(self.model, self.recipe.max_message_tokens),
        )
        statements = self.codec.encode(
            [(pair.statement, pair.language) for pair in pairs],
            within_positions(self.model, self.recipe.max_statement_tokens),
            target=True,
        )
        return list(zip(messages, statements, strict=True))

    def _make_optimiser(self) -> torch.optim.Optimizer:
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        groups = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": self.recipe.weight_decay},
            {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},  # biases and norms
        ]
        return torch.optim.AdamW(groups, fused=True)

    def _batches(self, epoch: int) -> list[list[Example]]:
        """Shuffled batches of messages of about one length, which saves most of the padding."""
        shuffler = random.Random(f"{self.recipe.seed}:epoch:{epoch}")
        examples = shuffler.sample(self._examples, len(self._examples))
        size = self.recipe.batch_size
        batches = []
        for pool in _cut(examples, size * BATCHES_SORTED_TOGETHER):
            batches += _cut(sorted(pool, key=lambda example: len(example[0])), size)
        shuffler.shuffle(batches)
        return batches

    def _learn(self, batch: list[Example]) -> float:
        self.model.train()
        loss = self._finite(self._within_memory(lambda: self._accumulate(batch)))
        self._finite(torch.nn.utils.clip_grad_norm_(self.model.parameters(), MOST_GRADIENT_NORM).item())
        for group in self._optimiser.param_groups:
            group["lr"] = learning_rate_at(self.recipe, self.step, self.total_steps)
        try:
            self._optimiser.step()
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error):
                raise self._too_large() from error
            raise
        self._optimiser.zero_grad()
        return loss

    def _accumulate(self, batch: list[Example]) -> float:
        # Seeding each step, rather than saving the generator, keeps dropout the same after a resume
        # whatever else has drawn random numbers in between.
        torch.manual_seed(random.Random(f"{self.recipe.seed}:step:{self.step}").getrandbits(63))
        self._optimiser.zero_grad()
        loss = 0.0
        for part in self._losses(batch):
            part.backward()
            loss += part.item()
        return loss

    def _losses(self, examples: list[Example]) -> Iterator[torch.Tensor]:
        """Parts that add up to the mean loss per token, however many rows run at once."""
        tokens = sum(len(statement) for _, statement in examples)
        # float16 would need loss scaling, and T5 overflows in it.
        mixed = self.device.type == "cuda" and pick_dtype(self.device) == torch.bfloat16
        for part in _cut(examples, self.rows_at_once):
            inputs = self.codec.inputs([message for message, _ in part], self.device)
            labels = padded([statement for _, statement in part], IGNORED).to(self.device)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
                loss = self.model(**inputs, labels=labels, use_cache=False).loss
            yield loss * (sum(len(statement) for _, statement in part) / tokens)

    def _within_memory(self, compute: Callable[[], float]) -> float:
        while True:
            try:
                return compute()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if self.rows_at_once == 1:
                    raise self._too_large() from error
            self.rows_at_once = math.ceil(self.rows_at_once / 2)
            log.warning("Out of memory: now accumulating gradients, %d rows at once.", self.rows_at_once)

    def _too_large(self) -> ModelError:
        gigabytes = BYTES_PER_WEIGHT * self.model.num_parameters() / 1e9
        return ModelError(
            f"Training {self.recipe.base} needs over {gigabytes:.1f} GB, whatever the batch size, and "
            f"does not fit on {self.device}. Use a worker with more memory, or a smaller base.",
            code="too_large",
        )

    def _finite(self, value: float) -> float:
        if not math.isfinite(value):
            raise ModelError(
                f"Training diverged after step {self.step:,}: the loss or its gradient is {value}. "
                f"Start again with a learning rate below {self.recipe.learning_rate:g}.",
                code="diverged",
            )
        return value


def _cut(examples: list[Example], size: int) -> list[list[Example]]:
    return [examples[start : start + size] for start in range(0, len(examples), size)]
