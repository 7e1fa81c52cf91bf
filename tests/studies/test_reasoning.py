import math
from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore

from lab.studies.pass_at_k import pass_at_k

CHANCES = np.array([0.3, 0.45, 0.25, 0, 0, 0])


@pytest.fixture(scope="module")
def chapter(built_in):
    problems = {"chances": np.tile(CHANCES, (40_000, 1)), "opinions": np.tile([50.0, 0, 0, 0, 0, 0], (40_000, 1))}
    return built_in(12, generator=np.random.default_rng(0), **problems)


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_simulated_rules_agree_with_enumeration(chapter, n):
    majority = 0
    for answers in product(range(3), repeat=n):
        votes = np.bincount(answers, minlength=3)
        majority += math.prod(CHANCES[list(answers)]) * (votes[0] == votes.max()) / np.sum(votes == votes.max())
    found = {rule: right.mean() for rule, right in chapter.solved(*chapter.attempt(n)).items()}
    covered = 1 - 0.7**n  # which a verifier that is never wrong reaches
    expected = {"coverage": covered, "majority": majority, "verifier": covered, "weighted": covered}
    assert found == pytest.approx(expected, abs=0.009)


@given(bits=st.lists(st.integers(0, 1), min_size=1, max_size=12))
def test_a_chain_holds_the_parity_of_every_beginning(chapter, bits):
    expected = [bits[:end].count(1) % 2 for end in range(1, len(bits) + 1)]
    assert chapter.targets(torch.tensor([bits]), chain=True).tolist() == [expected]
    assert chapter.targets(torch.tensor([bits]), chain=False).tolist() == [expected[-1:]]


def test_a_model_that_copies_its_input_cannot_cheat_in_training_or_in_the_test(chapter):
    def copier(ids):
        return 20.0 * torch.nn.functional.one_hot(ids % 2, 2)

    bits = torch.randint(2, (400, 6), generator=torch.Generator().manual_seed(0))
    for chain in (False, True):
        assert chapter.loss_on(copier, bits, chain) > 5 and chapter.accuracy(copier, bits, chain) < 0.6


def test_grpo_starts_as_the_policy_gradient_and_stops_at_its_limit(chapter):
    rewards = torch.tensor([[1.0, 0, 0], [0, 1, 1]])
    advantages = chapter.advantages_of(rewards)
    assert advantages.numpy() == pytest.approx(zscore(rewards.numpy(), axis=1, ddof=1), abs=1e-4)
    for moved, expected in [(0, -advantages.view(6, 1) / 6), (0.3, torch.zeros(6, 1))]:
        now = (moved * advantages.sign().view(6, 1)).requires_grad_()
        chapter.grpo_loss(now, torch.zeros(6, 1), advantages).backward()
        torch.testing.assert_close(now.grad, expected)


@given(marks=st.lists(st.booleans(), min_size=1, max_size=8), data=st.data())
def test_pass_at_k_is_the_share_of_subsets_with_a_pass(marks, data):
    k = data.draw(st.integers(1, len(marks)))
    assert pass_at_k(len(marks), sum(marks), k) == pytest.approx(np.mean([any(s) for s in combinations(marks, k)]))


@pytest.mark.parametrize("right, k, named", [(5, 1, "right"), (-1, 1, "right"), (1, 0, "k"), (1, 5, "k")])
def test_pass_at_k_names_a_bad_setting(right, k, named):
    with pytest.raises(ValueError, match=f"^{named} must"):
        pass_at_k(4, right, k)
