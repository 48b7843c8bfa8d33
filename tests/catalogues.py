"""The translations' catalogues. `make translations` runs this to update and compile them."""

import io
from functools import cache
from pathlib import Path

import django
from babel.messages import Catalog, extract, mofile, pofile
from django.conf import settings
from django.utils.translation import templatize

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("annotator", "counterscope", "counterscope_site", "evaluation", "generation")
KEYWORDS = extract.DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}

# Django's own messages that its catalogues lack, misspell or word formally, and languages' names likewise.
REWORDED = [
    "Please enter a correct %(username)s and password. Note that both fields may be case-sensitive.",
    "Your old password was entered incorrectly. Please enter it again.",
    "Enter a valid username. This value may contain only letters, numbers, and @/./+/-/_ characters.",
    (
        "This password is too short. It must contain at least %d character.",
        "This password is too short. It must contain at least %d characters.",
    ),
    ("an hour ago", "%(count)s\xa0hours ago"),
    "Chinese",
    "No language named",
]


def languages():
    return [code for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]


def path_of(language, suffix=".po"):
    return ROOT / "counterscope_site" / "locale" / language / "LC_MESSAGES" / f"django{suffix}"


def _sources():
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if "gettext" in (source := path.read_text(encoding="utf-8")):
            yield source
    for path in sorted((ROOT / "templates").rglob("*.html")):
        # Django blanks all but the calls. Without their indentation, the lines pass for Python.
        lines = templatize(path.read_text(encoding="utf-8")).splitlines()
        yield "\n".join(line.strip() for line in lines)


@cache
def marked():
    """Each marked string, as its context and its id. That of a plural is both its forms."""
    found = (extract.extract("python", io.BytesIO(source.encode()), KEYWORDS) for source in _sources())
    ours = [(context, id) for one in found for _, id, _, context in one]
    return list(dict.fromkeys([*ours, *((None, id) for id in REWORDED)]))


def read(language):
    with path_of(language).open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def entries(catalogue):
    return {(message.context, message.id): message for message in catalogue if message.id}


def compiled(catalogue):
    mofile.write_mo(out := io.BytesIO(), catalogue)
    return out.getvalue()


def update(language):
    """Adds the new strings, drops the stale ones, and returns those that have no translation."""
    path = path_of(language)
    new = Catalog(language, project="Counterscope", fuzzy=False, header_comment="# Model-made translations.")
    catalogue = read(language) if path.exists() else new
    known = entries(catalogue)
    for context, id in known.keys() - set(marked()):
        catalogue.delete(id, context)
    for context, id in marked():
        if (context, id) not in known:
            catalogue.add(id, "" if isinstance(id, str) else ("",) * catalogue.num_plurals, context=context)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=110, sort_output=True)
    path_of(language, ".mo").write_bytes(compiled(read(language)))
    return untranslated(catalogue)


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def untranslated(catalogue):
    return [one.id for one in entries(catalogue).values() if one.fuzzy or not all(forms(one.string))]


if __name__ == "__main__":
    django.setup()
    for language in languages():
        for id in update(language):
            print(f"{path_of(language).relative_to(ROOT)}: translate {id!r}")
