"""The closed forms behind the figures in-between and dropout, against the package."""

import numpy as np
import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core import relu
from bnn_tutorial.core.device import generator, normal

SETTINGS = {"width": 7, "weightStd": 3.0, "biasStd": 0.7, "noiseStd": 0.2, "rate": 0.3}
MODEL = bnn.Model(hidden=(7,), weight_std=3.0, bias_std=0.7, likelihood=bnn.Gaussian(0.2))
NETWORK = MODEL.network(1)
X, Y = (part.double() for part in bnn.data.toy.wave(9))


def test_relu_moments_and_their_slopes(js):
    ratios = torch.cat([torch.linspace(-12, 12, 501), torch.tensor([-1e5, 1e5])]).double()
    for scale in (1e-5, 3.0):
        m, s = (scale * ratios).requires_grad_(), torch.full_like(ratios, scale).requires_grad_()
        got = js("relu", "m.map((each) => reluMoments(each, s))", m=m, s=scale)
        got = {name: np.array([each[name] for each in got]) for name in got[0]}
        mean, variance = relu.moments(m, s)
        by_mean, by_std = torch.autograd.grad(mean.sum(), (m, s))
        np.testing.assert_allclose(got["mean"], mean.detach(), atol=1e-11 * scale)
        np.testing.assert_allclose(got["variance"], variance.detach(), atol=1e-11 * scale**2)
        np.testing.assert_allclose(
            [got["cdf"], got["pdf"]], torch.stack([by_mean, by_std]), atol=1e-11
        )


def test_relu_moments_of_a_constant(js):
    got = js("relu", "[-2, 0, 2].map((m) => reluMoments(m, 0))")
    assert [(each["mean"], each["variance"]) for each in got] == [(0, 0), (0, 0), (2, 0)]


@pytest.mark.parametrize(("depth", "columns"), [(0, 1), (1, 1), (3, 2)])
def test_gp(js, depth, columns):
    x, x_new = normal((2, 9, columns), generator(0), torch.float64)
    model = bnn.Model(
        hidden=(5,) * depth, weight_std=3.0, bias_std=0.7, likelihood=MODEL.likelihood
    )
    body = "{ const gp = fitGp(x, y, model); return [gp.predict(xs), gp.logEvidence]; }"
    values = {"x": x.squeeze(1), "xs": x_new.squeeze(1), "y": Y}
    got, evidence = js("gp", body, model=SETTINGS | {"depth": depth}, **values)
    posterior = bnn.gp.fit(model, x, Y)
    assert evidence == pytest.approx(posterior.info["log_evidence"])
    np.testing.assert_allclose(got["mean"], posterior.predict(x_new).mean, atol=1e-8)
    np.testing.assert_allclose(got["variance"], posterior.predict(x_new).variance, atol=1e-8)


@pytest.mark.parametrize("family", ["meanField", "dropout"])
def test_loss_gradient_and_moments_with_the_data_counted_thrice(js, family):
    size = NETWORK.size * (2 if family == "meanField" else 1)
    p = normal((size,), generator(1), torch.float64).requires_grad_()
    body = f"""{{
      const [family, gradient] = [{family}(model), new Float64Array(p.length).fill(9)];
      return [family.loss(p, {{ x, y, copies: 3 }}, gradient), gradient, family.predict(p, x)];
    }}"""
    loss, gradient, moments = js("shallow", body, model=SETTINGS, p=p, x=X[:, 0], y=Y)
    x, y = X.repeat(3, 1), Y.repeat(3)
    if family == "meanField":
        q = p[: NETWORK.size], p[NETWORK.size :].exp()
        expected = -bnn.mean_field.elbo(MODEL, *q, x, y)
        mean, variance = bnn.mean_field.moments(NETWORK, *q, X)
    else:
        expected = bnn.dropout.loss(MODEL, p, x, y, rate=0.3)
        mean, variance = bnn.dropout.moments(NETWORK, p, X, rate=0.3)
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, torch.autograd.grad(expected, p)[0], atol=1e-6)
    np.testing.assert_allclose(moments["mean"], mean.detach()[:, 0])
    np.testing.assert_allclose(moments["variance"], variance.detach()[:, 0])


def test_refit_stops_at_the_minimum_and_follows_it_when_it_moves(js):
    body = """{
      const bowl = {
        size: 1,
        initial: () => Float64Array.of(0),
        loss: (p, { y }, gradient) => ((gradient[0] = 200 * (p[0] - y)), 100 * (p[0] - y) ** 2),
      };
      const fit = new Refit();
      return [3, -8].map((y) => {
        fit.aim(bowl, { y });
        const before = [fit.converged, fit.parameters[0]];
        return [...before, fit.advance(1e5), fit.parameters[0]];
      });
    }"""
    first, second = js("refit", body)
    assert first == [False, 0, False, pytest.approx(3, abs=0.01)]
    assert second == [False, first[-1], False, pytest.approx(-8, abs=0.01)]


def test_dead_dropout_units_come_back_without_changing_the_fit(js):
    body = """{
      const family = dropout(model);
      const p = family.initial(random(0));
      p.fill(-50, 7, 10); // the biases of three units
      const before = family.predict(p, x).mean;
      family.revive(p, { x }, random(1));
      return [before, family.predict(p, x).mean, p.slice(7, 10)];
    }"""
    before, after, biases = js("shallow random", body, model=SETTINGS, x=X[:, 0])
    assert after == pytest.approx(before, abs=1e-2)
    assert min(biases) > -1
