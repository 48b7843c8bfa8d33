"""Numbers as people type them, and typed values as text."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable

from counterscope.errors import InputError
from counterscope.tables.table import quoted

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_GROUPED = r"[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\1[0-9]{3})*"
_WITH_POINT = re.compile(rf"[-+]?(?:(?:[0-9]+|{_GROUPED})(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}")
_SWAP_MARKS = str.maketrans(".,", ",.")
_SUPERSCRIPT = re.compile("[²³¹⁰-₉]")


def _readings(text: str) -> dict[str, float]:
    """The value that the text has with each decimal mark."""
    if _SUPERSCRIPT.search(text):
        return {}
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    forms = {".": text, ",": text.translate(_SWAP_MARKS)}
    return {
        mark: float(re.sub("[, ']", "", form)) for mark, form in forms.items() if _WITH_POINT.fullmatch(form)
    }


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a column is seen to use, which settles forms such as 1,234. None if both or neither."""
    marks = {next(iter(found)) for found in map(_readings, set(cells)) if len(found) == 1}
    return marks.pop() if len(marks) == 1 else None


def parse_number(text: str, mark: str | None = None) -> float:
    """A finite number with a decimal point or comma. `mark` comes from `decimal_mark`.

    Without it 1,234 is refused, while 1.234 has a decimal point, since that is what programs write.
    """
    readings = _readings(text)
    if not readings:
        raise InputError(f"{quoted(text.strip())} is not a number.", code="not_a_number")
    if len(set(readings.values())) > 1 and (("," in text and mark is None) or ("." in text and mark == ",")):
        low, high = sorted(readings.values(), key=abs)
        raise InputError(
            f"{quoted(text.strip())} could be {value_text(low)} or {value_text(high)}. "
            "Write numbers with a decimal point and no thousands separator.",
            code="ambiguous_number",
        )
    number = readings[mark] if mark in readings else next(iter(readings.values()))
    if not math.isfinite(number):
        raise InputError(f"{quoted(text.strip())} is too large a number.", code="not_a_number")
    return number


def value_text(value: object) -> str:
    """A number or date from a typed file. Whole numbers have no ".0": ids and ratings are often floats."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)
