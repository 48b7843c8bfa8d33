import pytest

from counterscope.errors import InputError
from counterscope.inference.engine import Sampling
from counterscope.inference.prefixes import shared_openings
from tests import needs


def choose(prompts, logits, sampling):
    needs.library("torch")
    import torch

    from counterscope.inference.sampler import Sampler

    sampler = Sampler(prompts, range(len(prompts)), sampling, torch.device("cpu"))
    return sampler.choose(torch.as_tensor(logits).expand(len(prompts), -1))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("temperature", -0.1),
        ("temperature", float("nan")),
        ("temperature", "0.5"),
        ("top_p", 0),
        ("top_p", 1.1),
        ("repetition_penalty", 0),
        ("max_new_tokens", 0),
        ("max_new_tokens", 2.5),
        ("max_new_tokens", True),
    ],
)
def test_a_setting_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=name) as caught:
        Sampling(**{name: value})
    assert caught.value.field == name


def test_the_penalty_covers_the_prompt_and_not_the_padding():
    chosen = choose([[2], [2, 2, 0]], [1.0, 0.95, 0.0], Sampling(temperature=0))
    assert chosen.tolist() == [0, 1]


def test_a_vanishing_temperature_is_greedy():
    assert choose([[0]], [1.0, 30.0, 2.0], Sampling(temperature=1e-300)).tolist() == [1]


@pytest.mark.parametrize(("size", "top_p"), [(8, 0.6), (8, 1.0), (200, 0.9)])
def test_draws_follow_the_distribution_that_transformers_would_use(size, top_p):
    needs.library("transformers")
    import torch
    import transformers
    from scipy.stats import chisquare

    logits = torch.randn(1, size, generator=torch.Generator().manual_seed(0)) / 2
    expected = transformers.LogitsProcessorList(
        [
            transformers.RepetitionPenaltyLogitsProcessor(1.5),
            transformers.TemperatureLogitsWarper(0.8),
            transformers.TopPLogitsWarper(top_p),
        ]
    )(torch.tensor([[0, 1]]), logits.clone())[0]
    expected = expected.double().softmax(dim=0) * 10_000

    counts = choose([[0, 1]] * 10_000, logits, Sampling(0.8, top_p, 1.5)).bincount(minlength=size)

    assert torch.equal(counts > 0, expected > 0)
    assert chisquare(counts[counts > 0].numpy(), expected[counts > 0].numpy()).pvalue > 0.001


def test_prompts_are_grouped_by_their_longest_useful_opening():
    start = [0] * 20
    rows = [start + [system] * 100 + [10 + n] for n in range(3) for system in (1, 2)] + [[5, 6], [5, 7]]
    assert shared_openings(rows) == [(120, [0, 2, 4]), (120, [1, 3, 5]), (0, [6, 7])]


def test_two_similar_messages_do_not_break_up_their_group():
    rows = [[0] * 100 + tail for tail in ([1, 1, 1], [1, 1, 2], [3], [4])]
    assert shared_openings(rows) == [(100, [0, 1, 2, 3])]
