"""A release's metadata in Croissant 1.0."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from annotator.releases import card, licences
from annotator.releases.tables import Column

_OWN_TERMS = """
    citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes
    isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate
    separator source subField transform
"""
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _OWN_TERMS.split()},
}
TYPES = {"text": "sc:Text", "texts": "sc:Text", "integer": "sc:Integer", "number": "sc:Float"}
FORMATS = {
    ".parquet": "application/x-parquet",
    ".csv": "text/csv",
    ".json": "application/json",
    ".md": "text/markdown",
    ".html": "text/html",
    ".yaml": "application/yaml",
}
KEYS = {"gold": ("id", "language"), "votes": ("item", "language", "rater")}
ABOUT = {"gold": "A row for each item, with its gold labels.", "votes": "A row for each rater and item."}


def metadata(
    summary: Mapping[str, Any],
    columns: Mapping[str, list[Column]],
    paths: Mapping[str, Mapping[str, str]],
    checksums: Mapping[str, str],
) -> dict[str, Any]:
    creator = summary["creator"]
    numbers = re.fullmatch(r"v?(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?", summary["name"])
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": summary["folder"],
        "description": f"{summary['description']}\n\n{card.WARNING}",
        "license": licences.ADDRESSES.get(licences.identifier(summary["licence"]), summary["licence"]),
        "version": ".".join(numbers.groups("0")) if numbers else summary["name"],
        "datePublished": summary["made_at"][:10],
        "inLanguage": summary["languages"],
        **({"creator": {"@type": "sc:Organization", "name": creator}} if creator else {}),
        "citeAs": f"{creator or summary['title']} ({summary['made_at'][:4]}). {summary['folder']}.",
        "rai:dataAnnotationProtocol": card.who_labelled(summary),
        "rai:dataAnnotationPlatform": summary["made_with"],
        "distribution": [
            *(_file(path, sha256) for path, sha256 in checksums.items()),
            *(_files(table) for table in paths),
        ],
        "recordSet": [_records(table, columns[table]) for table in paths],
    }


def _file(path: str, sha256: str) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": quote(path),
        "name": quote(path),
        "contentUrl": path,
        "encodingFormat": FORMATS[PurePosixPath(path).suffix],
        "sha256": sha256,
    }


def _files(table: str) -> dict[str, str]:
    """Parquet, since readers of CSV and JSON Lines take “NA” for no value and “007” for 7."""
    return {
        "@type": "cr:FileSet",
        "@id": f"{table}-files",
        "name": f"{table}-files",
        "encodingFormat": FORMATS[".parquet"],
        "includes": f"data/{table}/*.parquet",
    }


def _records(table: str, columns: list[Column]) -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": table,
        "name": table,
        "description": ABOUT[table],
        "key": [{"@id": f"{table}/{name}"} for name in KEYS[table]],
        "field": [
            {
                "@type": "cr:Field",
                "@id": f"{table}/{quote(column.name, safe='')}",
                "name": quote(column.name, safe=""),
                "description": column.about,
                "dataType": TYPES[column.kind],
                **({"repeated": True} if column.kind == "texts" else {}),
                "source": {"fileSet": {"@id": f"{table}-files"}, "extract": {"column": column.name}},
            }
            for column in columns
        ],
    }
