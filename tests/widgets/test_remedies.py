import pytest
import torch
from torch.testing import assert_close

import bnn_tutorial as bnn
from bnn_tutorial.core.problem import prepare
from bnn_tutorial.data import toy

MODEL = bnn.Model(hidden=(6,), weight_std=3.0, bias_std=0.8, likelihood=bnn.Gaussian(0.2))
SETTINGS = {"width": 6, "weightStd": 3.0, "biasStd": 0.8, "noiseStd": 0.2}
X, Y = toy.wave(8)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [({}, {}), ({"last_layer": True}, {"lastLayer": True}), ({"diagonal": True},) * 2],
)
def test_laplace_is_the_packages(js, ours, theirs):
    posterior, xs = bnn.laplace.fit(MODEL, X, Y, steps=100, **ours), torch.linspace(-3, 3, 13)
    values = {"model": SETTINGS, "w": posterior.weights, "x": X[:, 0], "xs": xs, "options": theirs}
    result = js("remedies", "laplace(model, w, x, xs, options)", **values)
    prediction = posterior.predict(xs)
    assert_close(torch.tensor(result["mean"]), prediction.mean)
    assert_close(torch.tensor(result["variance"]), prediction.variance, rtol=1e-5, atol=0)


def test_an_anchored_member_climbs_its_own_log_joint(js):
    network = MODEL.network(1)
    w = network.sample_prior(1, torch.Generator().manual_seed(0), torch.float64)[0]
    body = """{
        const { loss, anchor, noise } = anchoredEstimate(model, 3, x.length);
        const gradient = new Float64Array(w.length);
        return { loss: loss(w, { x, y }, gradient), gradient, anchor, noise };
    }"""
    result = js("remedies", body, model=SETTINGS, w=w, x=X[:, 0], y=Y)
    anchor, noise, gradient = (w.new_tensor(result[k]) for k in ("anchor", "noise", "gradient"))
    problem = prepare(MODEL, X, Y + noise, dtype=torch.float64)
    distance = (w.requires_grad_() - anchor) / network.prior_std(torch.float64)
    loss = distance.square().sum() / 2 - problem.log_likelihood(w)
    assert result["loss"] == pytest.approx(loss.item())
    assert_close(gradient, torch.autograd.grad(loss, w)[0])


def test_an_ensembles_moments_are_the_packages(js):
    posterior = bnn.ensemble.fit(MODEL, X, Y, members=4, steps=10)
    result = js("remedies", "ensembleMoments(functions)", functions=posterior.sample(X, 4))
    assert_close(torch.tensor(result["mean"]), posterior.predict(X).mean)
    assert_close(torch.tensor(result["variance"]), posterior.predict(X).variance)
