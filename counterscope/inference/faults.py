"""What to tell a user when the hub, transformers or torch gives up on a model."""

import errno
import pickle
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import errors as hub
from safetensors import SafetensorError

from counterscope.inference.devices import is_out_of_memory
from counterscope.inference.engine import ModelError

USE_ENDPOINT = "serve it elsewhere and add it as an endpoint"


def explain(name: str, error: Exception) -> ModelError | None:
    """None for an error that is not about the model, so that a bug keeps its traceback."""
    causes = list(_causes(error))
    said = (str(error).strip().splitlines() or [type(error).__name__])[0]

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    def status_is(*codes: int) -> bool:
        return any(isinstance(c, hub.HfHubHTTPError) and c.response.status_code in codes for c in causes)

    if any(is_out_of_memory(cause) for cause in causes):
        code = "too_large"
        message = (
            f"Memory ran out for {name}. Choose a smaller model, use a worker with more memory, "
            f"or {USE_ENDPOINT}."
        )
    elif caused_by(hub.GatedRepoError):
        code = "gated"
        message = (
            f"{name} is gated. Accept its terms at https://huggingface.co/{name}, "
            "then set HF_TOKEN on the worker to a token of the same account."
        )
    elif caused_by(hub.RepositoryNotFoundError, hub.HFValidationError) or status_is(401, 403):
        code = "missing"
        message = (
            f"{name} is neither a folder on the worker nor a hub model that the worker may read. "
            "Check the spelling; for a private or gated model, set HF_TOKEN on the worker."
        )
    elif any(isinstance(cause, OSError) and cause.errno == errno.ENOSPC for cause in causes):
        code = "disk_full"
        message = f"The disk filled up while working on {name}. Make room, or point HF_HOME at a larger disk."
    elif caused_by(hub.LocalEntryNotFoundError, hub.OfflineModeIsEnabled) or _is_network_fault(causes):
        code = "no_network"
        message = (
            f"{name} is not in the worker's cache, and the hub cannot be reached. Check the network and "
            "HF_HUB_OFFLINE, or copy the model to the worker and give its folder."
        )
    elif "trust_remote_code" in str(error):
        code = "remote_code"
        message = (
            f"{name} needs to run its own Python code, which Counterscope never does. "
            f"Choose another model, or {USE_ENDPOINT}."
        )
    elif caused_by(pickle.UnpicklingError, SafetensorError):
        code = "bad_weights"
        message = (
            f"The weights of {name} are damaged or hold more than tensors. "
            "Download them again, as safetensors if there is a choice."
        )
    elif isinstance(error, ImportError):
        code = "missing_library"
        message = f"{name} needs a library that the worker lacks. Install it there: {said}"
    elif _raised_while_loading(error):
        code = "unloadable"
        message = (
            f"{name} could not be loaded. Check that it is a complete model in the transformers format "
            f"(config.json, tokenizer, weights), or {USE_ENDPOINT}. The loader said: {said}"
        )
    else:
        return None
    return ModelError(message, code=code)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _is_network_fault(causes: list[BaseException]) -> bool:
    # By name, since the hub client has changed its HTTP library more than once.
    names = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    busy = any(isinstance(c, hub.HfHubHTTPError) and c.response.status_code >= 429 for c in causes)
    return busy or "TransportError" in names


def _raised_while_loading(error: BaseException) -> bool:
    step = error.__traceback__
    while step is not None:
        code = step.tb_frame.f_code
        if code.co_name == "from_pretrained" and "transformers" in Path(code.co_filename).parts:
            return True
        step = step.tb_next
    return False
