"""What some tests need from outside the repository. Without it they skip, except in CI, where they fail."""

import importlib.util
import os
import shutil
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip: {reason}")
    pytest.skip(reason, allow_module_level=True)


def shared_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        missing(f"the public data set {name} is not in ../shared/data")
    return path


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")


def library(name):
    if importlib.util.find_spec(name) is None:
        missing(f"{name} is not installed")


@cache
def _download_fault(name):
    from transformers import AutoConfig

    try:
        AutoConfig.from_pretrained(name)
    except OSError as error:
        return str(error).splitlines()[0]
    return None


def model(name=CHAT_MODEL):
    library("transformers")
    if fault := _download_fault(name):
        missing(f"the model {name} cannot be loaded: {fault}")
    return name
