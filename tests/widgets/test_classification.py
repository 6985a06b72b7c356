import math

import pytest
import torch
from torch.distributions import Bernoulli
from torch.testing import assert_close

import bnn_tutorial as bnn
from bnn_tutorial.core.problem import prepare

MODEL = bnn.Model(hidden=(16,), weight_std=3.0, likelihood=bnn.Bernoulli())
POINTS = torch.tensor([[-1.0, 0.5, 0], [-0.5, -0.5, 0], [1.0, 0.0, 1], [0.5, 1.0, 1]])


def test_the_loss_is_the_negative_log_joint(js):
    problem = prepare(MODEL, POINTS[:, :2], POINTS[:, 2], dtype=torch.float64)
    w = problem.network.sample_prior(1, torch.Generator().manual_seed(0), torch.float64)[0]
    body = "{ const g = w.map(() => 0); return [classifierLoss(3).loss(w, points, g), g]; }"
    loss, gradient = js("classifier", body, w=w, points=POINTS)
    expected = problem.network.log_prior(0 * w) - problem.log_joint(w.requires_grad_())
    assert loss == pytest.approx(expected.item())
    assert_close(w.new_tensor(gradient), torch.autograd.grad(expected, w)[0])


def test_the_chain_forgets_old_data_and_agrees_with_importance_sampling(js):
    inputs = torch.tensor([[0.0, 0.0], [1.0, 0.0], [-3.0, 3.0], [0.0, -3.0], [-2.0, 0.0]])
    body = """{
        const average = new PosteriorAverage(inputs);
        average.aim(classifierLoss(3), points.map(([a, b, label]) => [a, b, 1 - label]));
        while (average.draws < 200) average.step();
        average.aim(classifierLoss(3), points);
        while (average.draws < 5000) average.step();
        return [average.probability, average.aleatoric];
    }"""
    probability, aleatoric = js("classifier", body, inputs=inputs, points=POINTS)
    exact = bnn.importance.fit(MODEL, POINTS[:, :2], POINTS[:, 2], samples=50_000)
    bits = Bernoulli(logits=exact.sample(inputs, 20_000)).entropy().mean(0) / math.log(2)
    assert_close(torch.tensor(probability), exact.predict(inputs).probabilities, rtol=0, atol=0.03)
    assert_close(torch.tensor(aleatoric), bits, rtol=0, atol=0.03)


@pytest.mark.parametrize("points", [[[0, 0, 2]], [[4, 0, 1]], [[0, 0]], [[0, 0, 1]] * 41, "abc"])
def test_points_that_cannot_be_drawn_are_refused(points):
    with pytest.raises(ValueError, match="points must be up to 40 rows"):
        bnn.widgets.Classification(points=points)
