"""Fields that several of the API's requests have."""

from typing import Any

from rest_framework import serializers

from counterscope.errors import InputError
from counterscope.tables.languages import parse_language


class LanguageField(serializers.CharField):
    """A language as people write it, brought to its code."""

    def to_internal_value(self, data: Any) -> str:
        try:
            return parse_language(super().to_internal_value(data))
        except InputError as error:
            raise serializers.ValidationError(str(error), error.code) from None


def seed_field() -> serializers.IntegerField:
    about = "The same seed draws the same samples and orders."
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False, help_text=about)
