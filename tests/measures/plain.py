import json
from dataclasses import asdict


def assert_plain(result):
    """Results are stored as JSON, which has no NaN, and whose encoder takes numpy's floats only by luck."""
    fields = asdict(result)
    json.dumps(fields, allow_nan=False)
    assert "np." not in repr(fields)
