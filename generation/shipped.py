"""The fixtures that generation ships with, read without Django so that benchmarks can use them."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml


@cache
def fixture(name: str) -> Any:
    site = Path(str(files("counterscope_site")))
    assets = site / "_assets" if (site / "_assets").is_dir() else site.parent
    return yaml.safe_load((assets / "fixtures" / name).read_text(encoding="utf-8"))
