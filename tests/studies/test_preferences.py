import choix
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import entropy, norm
from sklearn.linear_model import LogisticRegression

from lab.models.next_token import token_bits, token_log_probabilities
from lab.studies.bradley_terry import fit_bradley_terry


@pytest.fixture(scope="module")
def chapter(built_in):
    return built_in(11, generator=np.random.default_rng(0), theta=np.eye(8)[0])


@pytest.mark.parametrize("shrinkage", [0, 0.05])
def test_rewards_are_those_of_logistic_regression(shrinkage):
    generator = np.random.default_rng(0)
    gaps = generator.normal(size=(400, 3))
    first_wins = generator.random(400) < expit(gaps @ [1.0, -0.5, 0.0])
    strength = 1 / (400 * shrinkage) if shrinkage else np.inf
    theirs = LogisticRegression(C=strength, fit_intercept=False, tol=1e-10).fit(gaps, first_wins).coef_[0]
    ours = fit_bradley_terry(np.where(first_wins[:, None], gaps, -gaps), steps=500, rate=1, shrinkage=shrinkage)
    assert ours == pytest.approx(theirs, abs=1e-5)


def test_a_leaderboard_from_counts_is_that_of_choix():
    generator = np.random.default_rng(0)
    votes = [generator.choice(5, 2, replace=False, p=[0.4, 0.3, 0.15, 0.1, 0.05]) for _ in range(300)]
    kinds, counts = np.unique(votes, axis=0, return_counts=True)
    ours = fit_bradley_terry(np.eye(5)[kinds[:, 0]] - np.eye(5)[kinds[:, 1]], counts=counts, steps=500, rate=5)
    assert ours == pytest.approx(choix.ilsr_pairwise(5, [tuple(vote) for vote in votes]), abs=1e-5)


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"rate": -1}, {"shrinkage": 2}, {"counts": [0]}, {"counts": [1, 1]}, {"differences": []}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fit_bradley_terry(**{"differences": [[1.0]], "steps": 1, "rate": 1} | setting)


@given(slope=st.floats(-2, 2), beta=st.floats(0.5, 10))
def test_a_tilted_gaussian_is_a_shifted_one(chapter, slope, beta):
    points = np.linspace(-12, 12, 2401)
    reference = norm.pdf(points) / norm.pdf(points).sum()
    policy = chapter.tilt(reference, slope * points, beta)
    assert policy @ points == pytest.approx(slope / beta, abs=1e-6)
    assert chapter.kl(policy, reference) == pytest.approx((slope / beta) ** 2 / 2, abs=1e-6)
    assert chapter.kl(policy, reference) == pytest.approx(entropy(policy, reference), abs=1e-9)


def test_the_best_of_two_gaussians_has_its_known_mean(chapter):
    assert chapter.best_of_n(2, 250_000).mean(axis=0) == pytest.approx([np.pi**-0.5] + [0] * 7, abs=0.007)


@given(rewards=st.lists(st.floats(-3, 3), min_size=3, max_size=3), beta=st.floats(0.2, 5))
def test_the_expected_dpo_loss_is_flat_at_the_tilted_policy(chapter, rewards, beta):
    reference, rewards = np.array([0.5, 0.3, 0.2]), np.array(rewards)
    logits = torch.tensor(chapter.tilt(reference, rewards, beta)).log().requires_grad_()
    ratios = logits.log_softmax(dim=0) - torch.tensor(reference).log()
    pairs = [(winner, loser) for winner in range(3) for loser in range(3)]
    sum(expit(rewards[w] - rewards[lo]) * chapter.dpo_loss(ratios[w], ratios[lo], beta) for w, lo in pairs).backward()
    assert logits.grad.abs().max() < 1e-9


def test_log_probabilities_are_the_surprisals_with_a_gradient(tiny_model):
    windows = torch.arange(18).view(2, 9) % 7
    found = token_log_probabilities(tiny_model, windows)
    assert found.requires_grad
    torch.testing.assert_close(-found / np.log(2), token_bits(tiny_model, windows))
