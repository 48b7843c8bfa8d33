"""The catalogues against the source. `make translations` mends all but a missing translation."""

import gettext
import io
import re
from collections import Counter

import pytest

from tests import catalogues
from tests.catalogues import forms

GAPS = re.compile(r"%\(\w+\)\w|%.|\{\w+\}|<[^>]*>")
pytestmark = pytest.mark.parametrize("language", catalogues.languages())


def test_every_marked_string_is_translated_and_no_entry_is_stale(language):
    catalogue = catalogues.read(language)
    assert catalogues.entries(catalogue).keys() == set(catalogues.marked())
    assert not catalogues.untranslated(catalogue) and not catalogue.obsolete


def test_a_translation_keeps_its_gaps_and_tags_and_cannot_end_an_attribute(language):
    for message in catalogues.entries(catalogues.read(language)).values():
        sources = forms(message.id)
        for form, text in enumerate(forms(message.string)):
            source = sources[min(form, len(sources) - 1)]
            assert Counter(GAPS.findall(text)) == Counter(GAPS.findall(source)), source
            assert not re.search('["<>&%]', GAPS.sub("", text)), source


def test_the_compiled_catalogue_is_up_to_date(language):
    def loaded(content):
        return gettext.GNUTranslations(io.BytesIO(content))._catalog | {
            "": "the header names Babel's version"
        }

    stored = catalogues.path_of(language, ".mo").read_bytes()
    assert loaded(stored) == loaded(catalogues.compiled(catalogues.read(language)))
