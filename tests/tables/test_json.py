import pytest

from tests.tables.files import cells, refusal, table


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('[{"id": 1}, {"id": 2, "text": "b"}]', "a.json"),
        ('{"version": 1, "data": [{"id": 1}, {"id": 2, "text": "b"}]}', "a.json"),
        ('{"id": 1}\r\n\r\n{"text": "b", "id": 2}', "a.jsonl"),
        ('{"id": 1}\n{"id": 2, "text": "b"}\n', "a.json"),
        ('[{"id": 1},\n{"id": 2, "text": "b"}]', "a.jsonl"),
        ('[{"id": 1}, {"id": 2, "text": "b"}]'.encode("utf-16"), "upload"),
    ],
)
def test_every_record_gets_every_column(content, name):
    assert cells(content, name) == [{"id": "1", "text": ""}, {"id": "2", "text": "b"}]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("1.50", "1.50"),
        ("1e5", "1e5"),
        ("1178613994371928065", "1178613994371928065"),
        ("null", ""),
        ("NaN", ""),
        ("true", "true"),
        ('["a", 1.0]', "a|1.0"),
        ('{"é": [1.10, null, "2"]}', '{"é": [1.10, null, "2"]}'),
    ],
)
def test_values_keep_their_spelling(value, text):
    assert cells(f'[{{"id": 1, "v": {value}}}]', "a.json")[0]["v"] == text


def test_the_key_of_a_record_becomes_the_first_column():
    read = table('{"a": {"x": 1}, "b": {"x": 2}}', "a.json")
    assert list(read.rows())[1] == (2, {"key": "b", "x": "2"})
    assert read.place(2) == "a.json, record 2"
    assert table('{"a": {"key": 1}}', "a.json").columns == ["_key", "key"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("[]", "a.json", "no records"),
        ("3", "a.json", "single value"),
        ('{"id": [1, 2], "text": ["a", "b"]}', "a.json", "where the records are"),
        ('{"train": [{"a": 1}], "dev": [{"a": 2}]}', "a.json", "where the records are"),
        ('[{"a": 1}, 2]', "a.json", "record 2: this is not an object"),
        ('[{"a": 1},\n{"a": }]', "a.json", "line 2, character 7"),
        ('{"a": 1}\n{"a": ', "a.jsonl", "line 2: this is not valid JSON"),
        ('[{"a": 1, "a": 2}]', "a.json", "record 1: the key “a” occurs twice"),
        ('{"1": {"a": 1}, "1": {"a": 2}}', "a.json", "the key “1” occurs twice"),
        ('[{"a": "\\ud83d"}]', "a.json", "record 1, column “a”: there is half of a character"),
        ('{"a": "\\u0000"}', "a.jsonl", "line 1, column “a”: there is a NUL"),
        pytest.param('[{"a": ' + "[" * 40 + "]" * 40 + "}]", "a.json", "nested", id="deep"),
        pytest.param("[" * 100_000, "a.json", "nested", id="deeper than the parser goes"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(content, name, message):
    assert message in refusal(content, name)
