"""The training job: one long chunk that reports as it goes and can be taken up from a checkpoint."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from counterscope.core.jobs.leases import LeaseLost, Work
from counterscope.errors import InputError
from counterscope.inference.loading import explained
from counterscope.inference.seq2seq.pairs import Pair
from counterscope.inference.seq2seq.recipe import Recipe
from generation.engines import local_name
from generation.models import Extractor
from generation.statements import files

if TYPE_CHECKING:
    from counterscope.inference.seq2seq.training import Training

REPORT_SECONDS = 1.0
CHECKPOINT_SECONDS = 60.0
# A checkpoint of mBART-50 is over 7 GB, so on a slow disk they are spaced out to this share of the time.
MOST_TIME_SAVING = 0.1
LOSS_POINTS = 150
HELD_OUT_POINTS = 10
HELD_OUT_SAMPLE = 256


def train(work: Work) -> None:
    extractor = Extractor.objects.filter(pk=work.params["extractor"]).first()
    if extractor is None:
        raise InputError("This extractor has been deleted.")
    if extractor.ready:  # the last worker died between storing the model and ending the chunk
        files.remove_before(extractor, extractor.weights)
        return
    train_pairs, held_out = files.read_pairs(extractor)
    with explained(extractor.recipe["base"]):
        from counterscope.inference.seq2seq.scores import evaluate

        training = _take_up(work, extractor, train_pairs)
        run = _Run(work, extractor, training)
        run.learn(held_out[:: math.ceil(len(held_out) / HELD_OUT_SAMPLE)])
        run.finish(evaluate(training.extractor(), train_pairs, held_out))


def _take_up(work: Work, extractor: Extractor, pairs: Sequence[Pair]) -> "Training":
    from counterscope.inference.seq2seq.training import Training

    recipe = Recipe(**extractor.recipe)
    if not extractor.checkpoint:
        return Training(replace(recipe, base=local_name(recipe.base)), pairs)
    try:
        return Training(recipe, pairs, files.local_folder(extractor, extractor.checkpoint))
    except InputError as error:
        if error.code not in ("bad_checkpoint", "bad_weights", "missing_files"):
            raise
        # Otherwise every retry would stop at the same files.
        with work.commit():
            Extractor.objects.filter(pk=extractor.pk).update(checkpoint="", checkpoint_step=0)
        raise InputError(
            f"The checkpoint of “{extractor.name}” at step {extractor.checkpoint_step:,} is damaged or "
            "missing. Retry to train from the beginning.",
            code="bad_checkpoint",
        ) from error


class _Run:
    def __init__(self, work: Work, extractor: Extractor, training: "Training") -> None:
        self.work, self.extractor, self.training = work, extractor, training
        # The steps since the checkpoint are run again, so their points and progress are taken back.
        self.losses = [point for point in extractor.losses if point[0] <= training.step]
        self.held_out_losses = [point for point in extractor.held_out_losses if point[0] <= training.step]
        self.reported = work.chunk.done
        self._report(base_revision=training.base_revision)

    def learn(self, held_out: Sequence[Pair]) -> None:
        training, recent = self.training, []
        if not self.held_out_losses:
            self.held_out_losses.append([training.step, training.held_out_loss(held_out)])
        next_report, next_checkpoint = 0.0, time.monotonic() + CHECKPOINT_SECONDS
        for step, loss in training:
            recent.append(loss)
            if self._is_one_of(LOSS_POINTS):
                self.losses.append([step, fmean(recent)])
                recent.clear()
            if self._is_one_of(HELD_OUT_POINTS):
                self.held_out_losses.append([step, training.held_out_loss(held_out)])
            now = time.monotonic()
            if now >= next_checkpoint:
                name = files.version(self.work.chunk.attempt, step)
                self._store(name, training.save_checkpoint, checkpoint=name, checkpoint_step=step)
                took = time.monotonic() - now
                next_checkpoint = now + took + max(CHECKPOINT_SECONDS, took / MOST_TIME_SAVING)
            elif now >= next_report or step == training.total_steps:
                self._report()
                next_report = now + REPORT_SECONDS

    def finish(self, scores: dict[str, Any]) -> None:
        name = files.version(self.work.chunk.attempt, None)
        self._store(
            name, self.training.save_model, weights=name, scores=scores, checkpoint="", checkpoint_step=0
        )

    def _is_one_of(self, points: int) -> bool:
        """Whether this step is among so many evenly spaced ones, the last included."""
        step, total = self.training.step, self.training.total_steps
        return step == total or step % math.ceil(total / points) == 0

    def _store(self, name: str, write: Callable[[Path], None], **fields: Any) -> None:
        self.work.check()
        try:
            files.upload(self.extractor, name, write)
            self._report(**fields)
        except (LeaseLost, InputError):
            # Not after other errors: a commit that was interrupted may still have gone through.
            files.remove(self.extractor, name)
            raise
        files.remove_before(self.extractor, name)

    def _report(self, **fields: Any) -> None:
        with self.work.commit(done=self.training.step - self.reported):
            Extractor.objects.filter(pk=self.extractor.pk).update(
                losses=self.losses, held_out_losses=self.held_out_losses, **fields
            )
        self.reported = self.training.step
