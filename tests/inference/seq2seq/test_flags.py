import pytest

from counterscope.inference.seq2seq.flags import flagged, words

MESSAGE = "Hide your wallet on Monday, when the Goblins come to visit the town again!"


@pytest.mark.parametrize(
    ("statement", "flags"),
    [
        ("goblins are thieves", ()),
        ("goblins are very very greedy and want 1000000000 coins", ()),
        ("Hide your wallet", ()),
        ("", ("empty",)),
        (" . ", ("empty",)),
        ("hide your wallet on monday when goblins come to visit the town again", ("copy",)),
        ("goblins are thieves and are thieves and are thieves and", ("loop",)),
        ("they are the worst hahahahahahahahaha", ("loop",)),
        ("los duendes son unos ladrones y siempre lo roban todo", ("wrong_language",)),
    ],
)
def test_flags(statement, flags):
    assert flagged(statement, MESSAGE, "en").flags == flags


def test_a_copy_that_was_cut_off_is_still_a_copy():
    assert flagged("Hide your wallet on Monday", MESSAGE, "en", cut_off=True).flags == ("copy", "cut_off")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¡Él es un NIÑO, perché l'età!", ["él", "es", "un", "niño", "perché", "l", "età"]),
        ("nin\u0303o", ["niño"]),
        ("Они ленивые", ["они", "ленивые"]),
        ("वे आलसी हैं।", ["वे", "आलसी", "हैं"]),
        ("他们很懒。ok", ["他", "们", "很", "懒", "ok"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected
