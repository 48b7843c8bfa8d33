import io

import pytest

from counterscope.errors import InputError
from counterscope.tables.reading import read_table


def table(content, name="data.csv"):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), name)


def cells(content, name="data.csv"):
    return [row.cells for row in table(content, name).rows()]


def refusal(content, name="data.csv"):
    with pytest.raises(InputError) as caught:
        cells(content, name)
    return str(caught.value)
