"""Where models run, in which precision, and how much room there is."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from counterscope.inference.engine import ModelError

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
CGROUP = Path("/sys/fs/cgroup")
# Only CUDA has an exception class for it. The others raise a RuntimeError with one of these.
OUT_OF_MEMORY = (
    "out of memory",
    "can't allocate memory",
    "cannot allocate memory",
    "not enough memory",
    "alloc_failed",
    "bad_alloc",
    "invalid buffer size",
)


def pick_device() -> torch.device:
    chosen = os.environ.get("COUNTERSCOPE_DEVICE", "").strip().lower()
    if chosen in ("", "auto"):
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    with suppress(RuntimeError):
        device = torch.device(chosen)
        if (
            device.type == "cpu"
            or (device.type == "cuda" and (device.index or 0) < torch.cuda.device_count())
            or (device.type == "mps" and torch.backends.mps.is_available())
        ):
            return device
    raise ModelError(
        f"COUNTERSCOPE_DEVICE is {chosen!r}, but torch finds no such device on this worker. "
        "Set it to cpu, cuda, cuda:N or mps, or unset it.",
        code="bad_device",
    )


def pick_dtype(device: torch.device) -> torch.dtype:
    chosen = os.environ.get("COUNTERSCOPE_DTYPE", "").strip().lower()
    if chosen in DTYPES:
        return DTYPES[chosen]
    if chosen not in ("", "auto"):
        raise ModelError(
            f"COUNTERSCOPE_DTYPE is {chosen!r}. Set it to one of {', '.join(DTYPES)}, or unset it.",
            code="bad_dtype",
        )
    if device.type == "cuda":
        # Cards before Ampere only emulate bfloat16, slowly.
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    if device.type == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float16
    return torch.float32


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return isinstance(error, RuntimeError | OSError) and any(s in str(error).lower() for s in OUT_OF_MEMORY)


def release_memory() -> None:
    """Hand cached blocks back to the GPU, without starting a GPU that was never used."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def free_memory(device: torch.device) -> int:
    """Bytes that this process could still take on the device."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    free = psutil.virtual_memory().available
    # In a container, psutil sees the host's memory. "max", for no limit, is the ValueError.
    with suppress(OSError, ValueError, KeyError):
        limit = int((CGROUP / "memory.max").read_text())
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        free = min(free, limit - int(used["anon"]))
    return free


def require_memory(model_name: str, parameters: int, device: torch.device, dtype: torch.dtype) -> None:
    """Refuse weights that cannot fit: on a CPU the system would kill the worker without a word."""
    needed, free = parameters * dtype.itemsize, free_memory(device)
    if needed <= free:
        return
    halve = "set COUNTERSCOPE_DTYPE=bfloat16 to halve that, " if dtype == torch.float32 else ""
    raise ModelError(
        f"{model_name} needs {needed / 1e9:,.1f} GB in {dtype_name(dtype)}, and {device} has "
        f"{free / 1e9:,.1f} GB free. Choose a smaller model, {halve}use a worker with more memory, "
        "or serve the model elsewhere and add it as an endpoint.",
        code="too_large",
    )
