"""A folder from which any machine can take up a training run, without the base model."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from counterscope.errors import InputError

POSITION_FILE = "position.json"
OPTIMISER_FILE = "optimiser.safetensors"


@dataclass(frozen=True)
class Position:
    """The data order, the dropout and the learning rate all follow from the recipe and `step`."""

    step: int
    rows_at_once: int
    base_revision: str
    fingerprint: str


def begin(folder: Path) -> None:
    """The position is removed first and written last, so a half-written checkpoint has none."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / POSITION_FILE).unlink(missing_ok=True)


def finish(folder: Path, position: Position) -> None:
    sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}
    (folder / POSITION_FILE).write_text(json.dumps({**asdict(position), "sizes": sizes}), encoding="utf-8")


def read_position(folder: Path, fingerprint: str) -> Position:
    try:
        fields = json.loads((folder / POSITION_FILE).read_text(encoding="utf-8"))
        for name, size in fields.pop("sizes").items():
            if (folder / name).stat().st_size != size:
                raise ValueError(f"{name} has the wrong size")
        position = Position(**fields)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"The checkpoint is incomplete ({error}). Start the training again.", code="bad_checkpoint"
        ) from error
    if position.fingerprint != fingerprint:
        raise InputError(
            "The checkpoint was made with other pairs or settings. Start the training again.",
            code="bad_checkpoint",
        )
    return position


def save_optimiser(folder: Path, optimiser: torch.optim.Optimizer) -> None:
    state = optimiser.state_dict()["state"]
    tensors = {f"{index}.{name}": value for index, values in state.items() for name, value in values.items()}
    save_file(tensors, folder / OPTIMISER_FILE)


def load_optimiser(folder: Path, optimiser: torch.optim.Optimizer) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in load_file(folder / OPTIMISER_FILE).items():
        index, name = key.split(".")
        # A copy, since the tensor maps a file that the caller may overwrite or delete.
        state.setdefault(int(index), {})[name] = value.clone()
    optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
