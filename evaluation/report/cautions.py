"""Which results are significant, and why one is weaker than it looks."""

from collections.abc import Iterator, Mapping, Sequence

from counterscope.core.formats import counted, figure
from evaluation.report.agreement import PANEL
from evaluation.report.own_model import WITHOUT_OWN
from evaluation.report.scores import ALL, UNFLAGGED, Row

LEVEL = 0.05
CONTROL_OF = {"C": "C-shuffled", "D": "A-long"}
WHERE = ("source", "round", "subset", "language", "model", "metric")


def direction(test: Row | None) -> int:
    """1 if b is significantly above a, −1 if below, and else 0. The ranks decide, as in the test."""
    if not test or test["p_adjusted"] is None or test["p_adjusted"] >= LEVEL:
        return 0
    return 1 if test["rank_biserial"] > 0 else -1


def direction_at_equal_length(test: Row) -> int:
    adjusted = test["length_adjusted"]
    if not adjusted or adjusted["p_adjusted"] is None or adjusted["p_adjusted"] >= LEVEL:
        return 0
    return 1 if adjusted["effect"] > 0 else -1


def _place(test: Row) -> tuple[str | None, ...]:
    """The paper's conditions are known in any case."""
    return *(test[key] for key in WHERE), test["a"].upper(), test["b"].upper()


def _turned(test: Row) -> Row:
    """The figures that a neighbour reads, with a and b changing places."""
    signed = {key: test[key] and -test[key] for key in ("mean_difference", "rank_biserial")}
    ci = test["ci"] and (-test["ci"][1], -test["ci"][0])
    kept = {key: test[key] for key in (*WHERE, "n", "p_adjusted")}
    return kept | signed | {"a": test["b"], "b": test["a"], "ci": ci}


class Tests:
    """Finds a test's neighbours: the same one with another subset, contrast or source."""

    def __init__(self, tests: Sequence[Row]) -> None:
        self.by_place = {_place(test): test for test in tests}

    def like(self, test: Row, **changes: str | None) -> Row | None:
        *where, a, b = _place(test | changes)
        if found := self.by_place.get((*where, a, b)):
            return found
        return _turned(found) if (found := self.by_place.get((*where, b, a))) else None

    def control(self, test: Row) -> Row | None:
        """b against its control, for a contrast that credits b with what it was given."""
        control = CONTROL_OF.get(test["b"].upper())
        if not control or test["family"] != "main" or test["a"].upper() == control.upper():
            return None
        return self.like(test, a=control)


def add_cautions(tables: Mapping[str, Sequence[Row]], sources: Sequence[Row]) -> None:
    """Give each test a list of `cautions`, which is empty unless it is significant and on all replies."""
    index = Tests(tables["tests"])
    warned = {(one["source"], one["round"]) for one in sources if one["notes"] and one["source"] != "metrics"}
    measures = {(one["source"], one["round"]): one["measures"] for one in sources}
    for test in tables["tests"]:
        found = []
        if test["subset"] == ALL and direction(test):
            parts = measures[test["source"], test["round"]][test["metric"]]["parts"]
            asked = parts or [test["metric"].partition("=")[0]]
            found = [*_of_replies(test, index), *_of_raters(test, asked, tables["agreement"])]
            if test["source"] == "judges":
                found += [
                    *_of_own_judge(test, index, tables["own_model"]),
                    *_against_people(test, index, sources),
                ]
                found += _of_standing_in(test, asked, tables["alternative_annotator"])
            if (test["source"], test["round"]) in warned:
                found.append(f"See the warnings on {'the study' if test['round'] else 'the judges'}.")
        test["cautions"] = found


def _of_replies(test: Row, index: Tests) -> Iterator[str]:
    sign, adjusted = direction(test), test["length_adjusted"]
    if sign * test["mean_difference"] <= 0:
        yield "The ranks and the means point opposite ways."
    if test["ties"] > test["n"] / 2:
        yield f"Only {test['n'] - test['ties']:,} of {counted(test['n'], 'message')} differ."
    control = index.control(test)
    holds = direction(control) == sign
    if adjusted and adjusted["p"] is None:
        yield "It cannot be tested at equal length."
    elif adjusted and direction_at_equal_length(test) != sign:
        how = "Reversed" if direction_at_equal_length(test) else "Not significant"
        yield f"{how} at equal length{', which is an extrapolation' if adjusted['extrapolated'] else ''}."
    elif adjusted and adjusted["extrapolated"] and not holds:
        yield "One condition is nearly always longer, so length cannot be ruled out."
    if control and control["n"] and not holds:
        yield f"Not found against the control {control['a']}."
    if (clean := index.like(test, subset=UNFLAGGED)) and direction(clean) != sign:
        yield (f"Not found without faulty replies ({counted(clean['n'], 'message')} left).")


def _of_raters(test: Row, asked: Sequence[str], agreement: Sequence[Row]) -> Iterator[str]:
    rows = [
        row
        for row in agreement
        if (row["between"], row["round"]) == (test["source"], test["round"]) and row["question"] in asked
    ]
    # A choice has no α over all languages, and then any one language may give cause for doubt.
    rows = [row for row in rows if row["language"] == test["language"]] or ([] if test["language"] else rows)
    weak = [row for row in rows if row["reading"] == "unreliable" and not row["ceiling"]]
    who = "judges" if test["source"] == "judges" else "raters"
    if test["source"] != "metrics" and not any(row["units"] for row in rows):
        yield "There is one judge." if who == "judges" else "The raters' agreement cannot be measured."
    elif weak and len(asked) > 1:
        yield f"The {who} agree poorly on {len(weak)} of {counted(len(rows), 'scale')}."
    elif weak:
        lowest = figure(min(row["alpha"] for row in weak), 2)
        yield f"The {who} agree poorly (α {'down to ' * (len(rows) > 1)}{lowest})."


def _of_own_judge(test: Row, index: Tests, own_model: Sequence[Row]) -> Iterator[str]:
    if any(
        (row["language"], row["model"], row["n"]) == (test["language"], test["model"], 0) for row in own_model
    ):
        yield "The model is its own only judge."
    elif (others := index.like(test, subset=WITHOUT_OWN)) and direction(others) != direction(test):
        yield "Not found without the judge that wrote the replies."


def _against_people(test: Row, index: Tests, sources: Sequence[Row]) -> Iterator[str]:
    for study in sources:
        if study["round"] and not {test["a"], test["b"]} & set(study["replaced"]):
            people = index.like(test, source="people", round=study["round"])
            if people and people["n"] and direction(test) * people["mean_difference"] < 0:
                yield f"The ratings in “{study['round']}” point the other way."


def _of_standing_in(test: Row, asked: Sequence[str], checks: Sequence[Row]) -> Iterator[str]:
    rows = [row for row in checks if row["language"] == test["language"] and row["question"] in asked]
    verdicts = [row["passes"] for row in [row for row in rows if row["judge"] == PANEL] or rows]
    if False in verdicts:
        yield f"The judges fail {verdicts.count(False)} of {counted(len(verdicts), 'test')} against people."
    elif True not in verdicts:
        yield "Nothing shows that the judges follow people."
