import pytest

from counterscope.errors import InputError
from counterscope.tables.columns import match_columns, normal
from counterscope.tables.language_names import NAMES
from counterscope.tables.languages import language_name, parse_language
from counterscope.tables.numbers import decimal_mark, parse_number
from tests.tables.files import table

ALIASES = {"id": ["index"], "text": ["hs", "reference"], "reference": ["kn_cn"]}


def match(header, mapping=None, **options):
    return match_columns(table(header), ALIASES, mapping or {}, **options)


def test_languages_are_known_by_code_tag_and_name():
    for text in ("EN", "en-GB", "en_US", " English ", "English (UK)", "eng"):
        assert parse_language(text) == "en"
    assert [parse_language(text) for text in ("español", "ita", "Basque", "fil")] == ["es", "it", "eu", "fil"]
    assert all(parse_language(name) == code for code, names in NAMES.items() for name in names.split("|"))
    assert (language_name("eu"), language_name("fil")) == ("Basque", "fil")


@pytest.mark.parametrize("text", ["", "xx", "Klingonish", "n/a", "12"])
def test_an_unknown_language_is_refused(text):
    with pytest.raises(InputError, match="not a known language"):
        parse_language(text)


def test_normal_folds_case_and_gaps_but_keeps_signs():
    assert normal(" Yes  explicit") == normal("YES_EXPLICIT") == normal("yes-explicit")
    assert len({normal(text) for text in ("1", "-1", "1-2", "12", "A", "A-")}) == 6


def test_columns_are_found_by_name_before_alias():
    assert match("INDEX,Id,HS,KnCn") == {"id": "Id", "text": "HS", "reference": "KnCn"}
    assert match("id,reference") == {"id": "id", "reference": "reference"}


def test_a_mapping_wins_and_can_switch_a_field_off():
    assert match("id,text,reference", {"text": "Reference", "id": ""}) == {"text": "reference"}


@pytest.mark.parametrize(
    ("header", "mapping", "message"),
    [
        ("id,body", {}, "no column for “text”. Its columns are “id”, “body”. Map"),
        ("id,body", {"txet": "body"}, "The fields are id, text, reference"),
        ("id,body", {"text": "bdoy"}, "no column “bdoy”. Its columns are “id”, “body”"),
        ("Text,TEXT", {}, "could be any of the columns"),
    ],
)
def test_a_failed_match_lists_the_choices(header, mapping, message):
    with pytest.raises(InputError, match=message):
        match(header, mapping, required=["text"])


def test_numbers_are_read_with_either_decimal_mark():
    forms = {" 1,5 ": 1.5, "0,125": 0.125, "1.234": 1.234, "−2": -2, "1e-3": 0.001, ".5": 0.5, "１２": 12}
    forms |= dict.fromkeys(["1,234.5", "1.234,5", "1\u00a0234,5"], 1234.5)
    assert {text: parse_number(text) for text in forms} == forms


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1_000", "1,2,3", "3 4", "5%", "2²", "1,234"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(InputError):
        parse_number(text)


def test_the_rest_of_a_column_settles_a_doubtful_comma():
    assert parse_number("3,667", decimal_mark(["3,667", "2,5", "4", ""])) == 3.667
    assert decimal_mark(["2,5", "2.5"]) is None
    with pytest.raises(InputError, match=r"could be 1\.234 or 1234"):
        parse_number("1.234", ",")
