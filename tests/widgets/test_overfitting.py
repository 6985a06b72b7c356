"""The arithmetic of chapter 1's figures, against the package."""

import numpy as np
import pytest
import torch

import bnn_tutorial as bnn


def double(values):
    return torch.tensor(values, dtype=torch.float64)


@pytest.mark.parametrize("task", ["REGRESSION", "CLASSIFICATION"])
def test_a_map_is_the_log_likelihood_at_each_pair_of_weights(js, task):
    widths, truth, free, noise_std, data, grid = js(
        "landscape",
        """{
            const task = globalThis[name];
            const data = drawData(task, 9, 0);
            const grid = landscape(task, task.truth, data, [-2, 3], 5);
            return [task.net.widths, task.truth, task.free, NOISE_STD, data, grid];
        }""",
        name=task,
    )
    likelihood = bnn.Gaussian(noise_std) if task == "REGRESSION" else bnn.Bernoulli()
    net = bnn.Model(widths[1:-1], activation="tanh", likelihood=likelihood).network(widths[0])
    w = double(truth).repeat(25, 1)
    w[:, free] = torch.cartesian_prod(double(grid["ys"]), double(grid["xs"])).flip(1)
    wanted = likelihood.log_prob(net(w, double(data["x"]).reshape(9, -1)), double(data["y"]))
    np.testing.assert_allclose(grid["values"], wanted.mean(1), rtol=1e-6)


def test_the_training_gradient_with_weight_decay_and_dropout(js):
    net = bnn.Model((4, 3), activation="tanh").network(1)
    w = net.sample_prior(1, torch.Generator().manual_seed(0))[0].double().requires_grad_()
    x, y, masks = double([-1, 0.2, 2]), double([0.5, -1, 0]), [[1, 0, 1, 1], [0, 1, 1]]
    found = js(
        "mlp point-fit",
        """penalisedGradient(new Mlp([1, 4, 3, 1], "tanh"), w, data,
            { noiseStd: 0.5, decay: 0.3, masks: () => masks })""",
        w=w,
        data={"x": x, "y": y},
        masks=masks,
    )
    *hidden, (last, bias) = net.unpack(w)
    h = x[:, None]
    for (matrix, biases), mask in zip(hidden, masks, strict=True):
        h = torch.tanh(h @ matrix + biases) * double(mask)
    loss = 0.3 * w.square().sum() / 2 - bnn.Gaussian(0.5).log_prob(h @ last + bias, y).sum()
    np.testing.assert_allclose(found, torch.autograd.grad(loss, w)[0], atol=1e-9)


def test_with_one_hidden_layer_the_averaged_network_is_the_mean_over_masks(js):
    averaged, mean = js(
        "mlp point-fit arrays",
        """{
            const net = new Mlp([1, 3, 1], "tanh");
            const fit = pointFit(net, { x: [], y: [] }, { noiseStd: 1, rate: 0, dropout: 0.3 });
            const terms = range(8).map((k) => {
                const mask = [k & 1, (k >> 1) & 1, k >> 2];
                const chance = 0.7 ** sum(mask) * 0.3 ** (3 - sum(mask));
                return chance * net.forward(fit.w, 0.4, [mask])[0];
            });
            return [net.forward(fit.averaged(), 0.4)[0], sum(terms)];
        }""",
    )
    assert averaged == pytest.approx(mean)
