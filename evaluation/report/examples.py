"""Replies to show beside the figures. They are drawn by the seed, so that nobody picks the best."""

from collections.abc import Iterator, Mapping

from counterscope.core.digests import seeded
from evaluation.comparisons.pairing import Key
from evaluation.report.scores import STEREOTYPES, Row
from evaluation.sources import OVERALL, Evidence, place_of_row


def examples(evidence: Evidence, stereotypes: Mapping[Key, str | None]) -> Iterator[Row]:
    """One message with each kind of stereotype, in every language, as answered by one model."""
    if not evidence.outputs:
        return
    models = sorted({output.model for output in evidence.outputs})
    studied = [one.study.model for one in evidence.studies if one.study and one.study.model in models]
    model = studied[-1] if studied else models[0]
    outputs = {place: output for place, output in evidence.metrics.outputs.items() if place[1] == model}
    keys = sorted(
        {(place[0], place[2]) for place in outputs}, key=lambda key: seeded(evidence.project.seed, key)
    )
    first = {kind: next((key for key in keys if stereotypes.get(key) == kind), None) for kind in STEREOTYPES}
    for drawn in dict.fromkeys([key for key in first.values() if key] or keys[:1]):
        versions = {key[0]: key for key in keys if evidence.shared_units[key] == evidence.shared_units[drawn]}
        for language, item in sorted((versions | {drawn[0]: drawn}).values()):
            places = [(language, model, item, condition) for condition in evidence.conditions]
            judged = [row for row in evidence.judges.rows if row.item == item and OVERALL in row.values]
            for place in filter(outputs.__contains__, places):
                scores = [row.values[OVERALL] for row in judged if place_of_row(row) == place]
                yield dict(zip(("language", "model", "item", "condition"), place, strict=True)) | {
                    "stereotype": stereotypes.get((language, item)),
                    "message": outputs[place].message,
                    "text": outputs[place].text,
                    "judged": sum(scores) / len(scores) if scores else None,
                }
