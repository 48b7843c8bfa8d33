"""Which of a release's splits each item is put in."""

import random
from collections import Counter, defaultdict

from django.db.models import F

from annotator.classifiers import frozen
from annotator.edits import change_item
from annotator.models import Item
from annotator.releases import splits
from tests import team


def dealt(project, asked="", seed=0, without=()):
    items = Item.objects.of(project).exclude(key__in=without)
    found = splits.assign(project, items, asked, seed)
    return {item.key: found.of(item) for item in items}, found.facts


def chains(count):
    """In each, a is translated as b, which c repeats, which is translated as d."""
    for n in range(count):
        yield {"id": f"a{n}", "language": "en", "text": f"first {n}", "parallel_id": f"p{n}"}
        yield {"id": f"b{n}", "language": "it", "text": f"Primo {n}", "parallel_id": f"p{n}"}
        yield {"id": f"c{n}", "language": "it", "text": f"primo  {n}", "parallel_id": f"q{n}"}
        yield {"id": f"d{n}", "language": "es", "text": f"primero {n}", "parallel_id": f"q{n}"}


def test_splits_follow_the_shares_and_the_seed_and_keep_chains_together(project):
    given = [*chains(20), *({"id": f"e{n}", "language": "en", "text": f"alone {n}"} for n in range(120))]
    team.add_rows(project, given)
    found, facts = dealt(project, "train=70,dev=10,test=20")
    sizes = Counter(found.values())
    assert facts["groups"] == 140
    assert all(
        abs(sizes[name] - wanted) < 4 for name, wanted in {"train": 140, "dev": 20, "test": 40}.items()
    )
    assert all(len({found[f"{letter}{n}"] for letter in "abcd"}) == 1 for n in range(20))
    assert len({found[f"a{n}"] for n in range(20)}) > 1
    ends, _ = dealt(project, "one=50,two=50", without=[f"{letter}{n}" for letter in "bc" for n in range(20)])
    assert all(ends[f"a{n}"] == ends[f"d{n}"] for n in range(20))

    other = team.new_project("other")
    team.add_rows(other, random.Random(0).sample(given, len(given)))
    assert (
        dealt(other, "train=70,dev=10,test=20")[0] == found != dealt(other, "train=70,dev=10,test=20", 1)[0]
    )


def test_the_items_own_splits_hold_but_for_a_group_that_spans_two(project):
    own = defaultdict(str, a0="Train", b0="train", c0="TEST", a1="test", a2="train")
    team.add_rows(project, [row | {"split": own[row["id"]]} for row in chains(4)])
    found, facts = dealt(project)
    assert [{found[f"{letter}{n}"] for letter in "abcd"} for n in range(4)] == [
        *({"train"}, {"test"}, {"train"}, {"train"})
    ]
    assert facts == {"method": "own", "groups": 4, "had_own": 5, "moved": 1}
    assert set(dealt(project, "one=50,two=50")[0].values()) == {"one", "two"}


def test_a_rewritten_message_stays_with_its_duplicates(project):
    team.add_rows(project, [{"id": key, "language": "en", "text": "They lie"} for key in "abc"])
    team.add_items(project, 1)
    for key in "ab":
        change_item(Item.objects.get(key=key), "text", f"Group {key} lies", "Validated")
    assert dealt(project, "train=100")[1]["groups"] == 2


def test_replies_stay_with_the_message_that_is_their_context_unless_most_share_it(project):
    rows = [{"id": "post", "text": "A post"}, {"id": "lone", "text": "Another"}]
    rows += [{"id": key, "text": f"Reply {key}", "context": "a  post"} for key in "ab"]
    rows += [{"id": f"n{n}", "text": f"Message {n}", "context": "From a forum"} for n in range(5)]
    team.add_rows(project, [row | {"language": "en"} for row in rows])
    assert dealt(project, "train=100")[1]["groups"] == 1 + 1 + 5


def test_a_release_keeps_together_what_a_classifiers_split_does(project):
    rows = [("a", "en", "Go home!"), ("b", "en", "Go home"), ("c", "en", "Hello"), ("c", "es", "Hola")]
    rows += [(f"n{n}", code, f"{code} {n}") for n in range(4) for code in ("en", "es")]
    team.add_rows(
        project,
        [{"id": key, "language": code, "text": text, "context": f"Forum {code}"} for key, code, text in rows],
    )
    assert dealt(project, "train=100")[1]["groups"] == 2 + 4
    Item.objects.update(split=F("language"))
    assert dealt(project, "own")[1]["moved"] == 0
    assert len(set(frozen.groups_of(list(Item.objects.all())))) == 2 + 4
