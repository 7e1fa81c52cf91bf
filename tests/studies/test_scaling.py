from dataclasses import astuple
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from sklearn.linear_model import Ridge

from lab.studies.scaling_law import ScalingLaw, fit_law
from lab.studies.spectral import SpectralWorld, ridge

EXPONENTS = np.linspace(0.1, 1, 19)
LAWS = st.builds(
    ScalingLaw,
    st.floats(0.5, 3),
    st.floats(5, 500),
    st.floats(5, 500),
    *[st.sampled_from(EXPONENTS[2:12].tolist())] * 2,
)
SIZES, DATA = np.array(list(product([1e3, 1e4, 1e5, 1e6], [1e4, 1e5, 1e6, 1e7]))).T


@given(samples=st.integers(1, 12), features=st.integers(1, 12), penalty=st.floats(1e-3, 10))
def test_ridge_agrees_with_scikit_learn(samples, features, penalty):
    generator = np.random.default_rng(0)
    inputs, targets = generator.normal(size=(samples, features)), generator.normal(size=samples)
    theirs = Ridge(penalty, fit_intercept=False).fit(inputs, targets).coef_
    assert ridge(inputs, targets, penalty) == pytest.approx(theirs, abs=1e-8)


def test_the_exact_loss_is_the_error_on_simulated_samples():
    world, generator = SpectralWorld(features=40, noise=0.05), np.random.default_rng(0)
    truth, fitted = world.learn(8, 12, generator)
    inputs = generator.normal(size=(100_000, 40)) / np.arange(1, 41) ** 0.8
    targets = inputs @ truth + generator.normal(0, 0.05**0.5, len(inputs))
    assert world.loss(truth, fitted) == pytest.approx(np.mean((inputs[:, :8] @ fitted - targets) ** 2), rel=0.015)


def test_one_noise_term_teaches_as_the_unseen_features_would():
    world, generator, short, simulated = SpectralWorld(features=30), np.random.default_rng(0), [], []
    for _ in range(2000):
        truth, fitted = world.learn(4, 10, generator)
        inputs = generator.normal(size=(10, 30)) * np.sqrt(world.variances)
        targets = inputs @ truth + generator.normal(0, 0.01, 10)
        penalty = world.loss(truth, truth[:4])
        short.append(world.loss(truth, fitted))
        simulated.append(world.loss(truth, ridge(inputs[:, :4], targets, penalty)))
    assert np.mean(short) == pytest.approx(np.mean(simulated), rel=0.03)


@given(law=LAWS)
def test_the_fit_recovers_a_planted_law(law):
    losses = (
        law.floor + law.size_coefficient * SIZES**-law.size_exponent + law.data_coefficient * DATA**-law.data_exponent
    )
    assert law.loss(SIZES, DATA) == pytest.approx(losses)
    assert astuple(fit_law(SIZES, DATA, losses, EXPONENTS)) == pytest.approx(astuple(law), rel=1e-5)


def test_the_fit_keeps_its_coefficients_positive():
    law = fit_law(SIZES, DATA, ScalingLaw(-0.01, 20, 30, 0.3, 0.4).loss(SIZES, DATA), EXPONENTS)
    assert law.floor >= 0


@given(law=LAWS, budget=st.floats(1e6, 1e12))
def test_the_best_size_is_the_one_that_a_search_finds(law, budget):
    found = minimize_scalar(lambda log_size: np.log(law.loss(np.exp(log_size), budget / np.exp(log_size)) - law.floor))
    assert np.log(law.best_size(budget)) == pytest.approx(found.x, abs=1e-3)


def test_the_lowest_point_of_a_parabola_is_found(built_in):
    sizes = 2.0 ** np.arange(2, 11)
    for lowest in (5, 100, 900):
        assert built_in(7).lowest_point(sizes, np.log(sizes / lowest) ** 2) == pytest.approx(lowest)


@pytest.mark.parametrize(
    "call, named",
    [
        (lambda: fit_law(SIZES, DATA, -SIZES, EXPONENTS), "losses"),
        (lambda: fit_law(SIZES, DATA, [1.0], EXPONENTS), "one length"),
        (lambda: fit_law(SIZES[:8], DATA[:8], SIZES[:8], EXPONENTS), "three sizes"),
        (lambda: fit_law(SIZES, DATA, np.log(SIZES * DATA), EXPONENTS), "negative coefficient"),
        (lambda: fit_law(SIZES, DATA, SIZES, []), "exponents"),
        (lambda: ScalingLaw(1, 1, 1, 1, 1).loss(0, 1), "size"),
        (lambda: SpectralWorld(noise=0), "noise"),
        (lambda: SpectralWorld(features=4).learn(5, 1, np.random.default_rng(0)), "size"),
        (lambda: SpectralWorld(features=4).learn(1, 0, np.random.default_rng(0)), "samples"),
    ],
)
def test_bad_settings_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
