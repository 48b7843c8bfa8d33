"""Finds the items that a file of outputs names by their texts alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from annotator.edits import twin_key
from annotator.models import Item
from counterscope.core.bulk import batches
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.masking import masked
from counterscope.tables.table import listed, quoted


class TextFinder:
    """A text also finds the item that was imported from it with its handles and links masked."""

    def __init__(self, project: Project, texts: Iterable[str]) -> None:
        self._by_text: dict[str, list[Item]] = defaultdict(list)
        for keys in batches({twin_key(form) for text in texts for form in {text, masked(text)}}):
            for item in Item.objects.of(project).filter(twin_key__in=keys).order_by("pk"):
                self._by_text[item.twin_key].append(item)

    def find(self, text: str, language: str, beside: Collection[str]) -> Item:
        """Of several items with the text, the one whose reference reply is in a cell `beside` it."""
        twins = self._by_text.get(twin_key(text)) or self._by_text.get(twin_key(masked(text)), [])
        found = [item for item in twins if language in ("", item.language)]
        if not found:
            raise InputError(f"the project has no item with the text {quoted(text)}. Import the items first.")
        if len(found) > 1:
            cells = {form.strip() for cell in beside for form in (cell, masked(cell))}
            found = [item for item in found if item.text.strip() == text] or found
            found = [item for item in found if item.reference.strip() in cells] or found
        if len(found) > 1:
            raise InputError(
                f"the items {listed(item.key for item in found)} all have this text. Add a column of ids."
            )
        return found[0]
