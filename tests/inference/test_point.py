import numpy as np
import pytest

import bnn_tutorial as bnn


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize("batch_size", [None, 4])
def test_a_linear_model_gives_ridge_or_least_squares(prior, batch_size):
    x, y = bnn.data.toy.wave(10)
    model = bnn.Model((), weight_std=0.3, bias_std=0.2, likelihood=bnn.Gaussian(1.0))
    design = np.c_[x, np.ones(10)]
    penalty = np.diag([0.3**-2, 0.2**-2]) * prior
    wanted = np.linalg.solve(design.T @ design + penalty, design.T @ y.numpy())
    fit = bnn.point.fit(model, x, y, prior=prior, batch_size=batch_size, steps=1500)
    assert fit.weights[0].numpy() == pytest.approx(wanted, abs=0.02)
    assert (fit.predict(x).variance == 0).all()


def test_early_stopping_returns_the_best_step_not_the_last():
    (x, y), held_out = (bnn.data.toy.wave(n, noise_std=0.5, seed=n) for n in (12, 200))
    model = bnn.Model((50,), likelihood=bnn.Gaussian(0.5))
    fit = bnn.point.fit(model, x, y, prior=False, validation=held_out, patience=100)
    history = fit.info["validation_loss"]
    assert len(history) == fit.info["best_step"] + 100
    assert -fit.log_likelihood(*held_out).mean() == pytest.approx(history.min().item(), abs=1e-5)
    assert history.min() < history[-1]
