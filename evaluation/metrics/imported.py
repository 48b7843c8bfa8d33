"""Scores that were computed elsewhere. Each file is a scorer, and each of its scores is of one output."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from counterscope.core.bulk import batches
from counterscope.core.models import Project
from evaluation.models import Score, Scorer
from generation.models import Output

KIND = "imported"


@dataclass(frozen=True)
class Imported:
    """`hidden` are the metrics computed here. Those take over whole, so that no mean mixes the two."""

    scorers: list[Scorer]
    hidden: Collection[str]

    @classmethod
    def of(cls, project: Project, hidden: Collection[str]) -> "Imported":
        finished = Scorer.objects.filter(project=project, kind=KIND, finished_for__isnull=False)
        return cls(list(finished.order_by("pk")), hidden)

    @property
    def files(self) -> dict[str, list[str]]:
        """For each metric, the names of the files that it came from."""
        found: dict[str, list[str]] = defaultdict(list)
        for scorer in self.scorers:
            for name in scorer.signature["metrics"]:
                if name not in self.hidden and scorer.signature["file"] not in found[name]:
                    found[name].append(scorer.signature["file"])
        return dict(found)

    @property
    def computed_by(self) -> list[str]:
        """What the files themselves say computed their scores."""
        used = (one for one in self.scorers if set(one.signature["metrics"]) - set(self.hidden))
        return list(dict.fromkeys(said for one in used for said in one.signature["computed_by"]))

    def values(self, outputs: Sequence[Output]) -> dict[int, dict[str, float]]:
        found: dict[int, dict[str, float]] = defaultdict(dict)
        for batch in batches(outputs if self.scorers else ()):
            scores = Score.objects.filter(scorer__in=self.scorers, inputs__in=[str(one.pk) for one in batch])
            for pk, values in scores.values_list("inputs", "values"):
                found[int(pk)] |= {name: one for name, one in values.items() if name not in self.hidden}
        return found
