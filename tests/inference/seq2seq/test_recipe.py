import pytest

from counterscope.errors import InputError
from counterscope.inference.seq2seq.recipe import Recipe, count_steps, learning_rate_at


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("base", " "),
        ("epochs", 0),
        ("epochs", 1.5),
        ("batch_size", "8"),
        ("learning_rate", 0),
        ("learning_rate", float("nan")),
        ("warmup_share", 1),
        ("max_statement_tokens", 2),
        ("seed", -1),
    ],
)
def test_a_wrong_setting_is_named(field, value):
    with pytest.raises(InputError) as caught:
        Recipe(**{field: value})
    assert caught.value.field == field


def test_a_short_last_batch_is_a_step():
    assert count_steps(Recipe(epochs=2, batch_size=16), 33) == 6


def test_the_rate_rises_then_falls_and_is_never_zero():
    recipe = Recipe(learning_rate=0.6, warmup_share=0.25)
    rates = [learning_rate_at(recipe, step, 8) for step in range(8)]
    assert rates == pytest.approx([0.2, 0.4, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])
    assert learning_rate_at(recipe, 0, 1) == 0.6
