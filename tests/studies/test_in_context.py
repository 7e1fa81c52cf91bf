import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from lab.models.transformer import TransformerConfig
from lab.studies.regression import guesses, least_squares, nearest_three, one_step


@pytest.fixture(scope="module")
def chapter(built_in):
    return built_in(9, rules={"same": lambda x: x, "zero": lambda x: 0}, prior=np.array([0.3, 0.7]))


@pytest.mark.parametrize(
    "learner, expected", [(least_squares, lambda k: max(0, 1 - k / 5)), (one_step, lambda k: 6 / (k + 6))]
)
def test_baselines_have_their_expected_errors(chapter, learner, expected):
    x, y = (part[:, :11] for part in chapter.draw(20_000, torch.Generator().manual_seed(0)))
    found = chapter.errors(guesses(learner, x, y), y)
    assert found.tolist() == pytest.approx([expected(k) for k in range(11)], rel=0.05, abs=1e-4)


@pytest.mark.parametrize("k", [1, 3, 10])
def test_no_other_step_size_would_do_better(chapter, k):
    x, y = chapter.draw(100_000, torch.Generator().manual_seed(0))
    guess = one_step(x[:, :k], y[:, :k], x[:, k])
    best_multiple = LinearRegression(fit_intercept=False).fit(guess[:, None], y[:, k]).coef_[0]
    assert best_multiple == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("k", [1, 2, 4, 9])
def test_baselines_agree_with_scikit_learn(chapter, k):
    x, y = chapter.draw(3, torch.Generator().manual_seed(0))
    for ours, theirs in [
        (least_squares, LinearRegression(fit_intercept=False)),
        (nearest_three, KNeighborsRegressor(min(k, 3))),
    ]:
        expected = [theirs.fit(x[i, :k], y[i, :k]).predict(x[i, k, None])[0] for i in range(3)]
        assert guesses(ours, x, y)[:, k].tolist() == pytest.approx(expected, abs=1e-4)


def test_the_regressor_sees_earlier_answers_and_never_its_own(chapter):
    torch.manual_seed(0)
    model = chapter.Regressor(TransformerConfig(vocabulary=1, context=40, width=16, layers=1))
    x, y = chapter.draw(2, torch.Generator().manual_seed(0))
    moved = (model(x, y) - model(x, y + 5 * (torch.arange(20) == 7))).abs().amax(dim=0) > 1e-6
    assert moved.tolist() == [False] * 8 + [True] * 12


@pytest.mark.parametrize("layers", [1, 2, 7])
def test_linear_attention_is_gradient_descent(chapter, layers):
    x, y = (part[0] for part in chapter.draw(1, torch.Generator().manual_seed(layers)))
    tokens, weights = torch.cat([x, y[:, None]], dim=1), torch.zeros(5, requires_grad=True)
    tokens[-1, -1], optimizer = 0, torch.optim.SGD([weights], lr=0.02)
    for _ in range(layers):
        tokens = chapter.linear_attention(tokens, rate=0.02)
        optimizer.zero_grad()
        (((x[:-1] @ weights - y[:-1]) ** 2).sum() / 2).backward()
        optimizer.step()
    assert -tokens[-1, -1].item() == pytest.approx((x[-1] @ weights).item(), abs=1e-5)


def test_the_bayesian_learner_predicts_what_simulated_documents_do(chapter):
    generator, count = np.random.default_rng(0), 1_000_000
    answers = np.where(generator.random((count, 1)) < 0.3, [[0, 1]], 0)  # to the inputs 0 and 1
    answers = np.where(generator.random((count, 2)) < 0.1, generator.integers(100, size=(count, 2)), answers)
    frequencies = np.bincount(answers[answers[:, 0] == 0, 1]) / (answers[:, 0] == 0).sum()
    assert chapter.predicted([(0, 0)], 1) == pytest.approx(frequencies, abs=0.002)
    assert chapter.posterior([(1, 1)])[0] == pytest.approx(0.3 * 0.901 / (0.3 * 0.901 + 0.7 * 0.001))


def test_every_lookup_has_its_one_answer_in_the_list(chapter):
    for prompt in chapter.lookups(50, torch.Generator().manual_seed(0)).tolist():
        partner = dict(zip(prompt[:8:2], prompt[1:8:2], strict=True))
        assert len(set(prompt[:8])) == 8 and [partner[letter] for letter in prompt[8::2]] == prompt[9::2]
