"""The arithmetic that all figures share, against SciPy, NumPy and torch."""

import numpy as np
import pytest
import torch
from scipy import linalg, special, stats

import bnn_tutorial as bnn


def test_random_numbers_repeat_with_their_seed_and_have_the_right_distribution(js):
    first, again, other, uniform, orders = js(
        "random arrays",
        """{
            const rng = random(2);
            const normals = [0, 0, 1].map((seed) => random(seed).normals(20000));
            const orders = range(6000).map(() => rng.permutation(3).join(""));
            return [...normals, range(20000).map(rng.uniform), orders];
        }""",
    )
    assert first == again
    assert stats.kstest(first, "norm").pvalue > 1e-3
    assert stats.kstest(uniform, "uniform").pvalue > 1e-3
    assert stats.pearsonr(first, other).pvalue > 1e-3
    assert stats.pearsonr(first[:-1], first[1:]).pvalue > 1e-3
    counts = np.unique(orders, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 1e-3


def test_normal_functions_are_accurate_far_into_the_tails(js):
    xs = np.r_[np.linspace(-8, 8, 161), -30, -15, 15, 30]
    rows = js("normal", "xs.map((x) => [cdf(x), pdf(x, 1, 2), logPdf(x, 1, 2)])", xs=xs)
    wanted = np.c_[stats.norm.cdf(xs), stats.norm.pdf(xs, 1, 2), stats.norm.logpdf(xs, 1, 2)]
    np.testing.assert_allclose(rows, wanted, rtol=1e-10)


def test_exponentials_do_not_overflow(js):
    xs = [-1000, -1, 0, 2, 1000]
    soft, total, empty = js(
        "normal arrays", "[xs.map(softplus), logSumExp(xs), logSumExp([-Infinity])]", xs=xs
    )
    np.testing.assert_allclose(soft, np.logaddexp(0, xs))
    assert (total, empty) == (pytest.approx(special.logsumexp(xs)), -np.inf)


def test_cholesky_and_its_solves(js):
    rng = np.random.default_rng(0)
    root, b = rng.normal(size=(7, 7)), rng.normal(size=7)
    a = root @ root.T + np.eye(7)
    lower, solution, log_determinant = js(
        "linalg",
        "{ const l = cholesky(a); return [l, choleskySolve(l, b), logDeterminant(l)]; }",
        a=a,
        b=b,
    )
    np.testing.assert_allclose(lower, linalg.cholesky(a, lower=True), atol=1e-12)
    np.testing.assert_allclose(solution, linalg.solve(a, b))
    assert log_determinant == pytest.approx(np.linalg.slogdet(a)[1])
    with pytest.raises(AssertionError, match="not positive definite"):
        js("linalg", "cholesky([[1, 2], [2, 1]])")


def test_adam_takes_the_steps_of_torch(js):
    w = torch.tensor([1.0, -2.0, 0.3], dtype=torch.float64, requires_grad=True)
    found = js(
        "adam",
        """{
            const update = adam(3);
            for (let i = 0; i < 25; i++) update(w, w.map((v) => 4 * v ** 3), 0.05);
            return w;
        }""",
        w=w,
    )
    optimiser = torch.optim.Adam([w], lr=0.05)
    for _ in range(25):
        optimiser.zero_grad()
        (w**4).sum().backward()
        optimiser.step()
    assert found == pytest.approx(w.tolist(), rel=1e-9)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("hidden", [(), (5,), (4, 6)])
def test_the_network_has_the_layout_outputs_and_gradient_of_the_package(js, hidden, activation):
    model = bnn.Model(hidden, 2.0, 0.5, bnn.Categorical(3), activation)
    net, rng = model.network(2), torch.Generator().manual_seed(0)
    w = net.sample_prior(1, rng)[0].double().requires_grad_()
    x = torch.randn(6, 2, generator=rng, dtype=torch.float64)
    outputs, gradient, prior_std = js(
        "mlp",
        """{
            const net = new Mlp(widths, activation);
            const gradient = new Float64Array(net.size);
            const outputs = x.map((row) => {
                const f = net.forward(w, row).slice();
                net.backward(w, f, gradient);
                return f;
            });
            return [outputs, gradient, net.priorStd(2, 0.5)];
        }""",
        widths=net.widths,
        activation=activation,
        w=w,
        x=x,
    )
    (net(w, x).square().sum() / 2).backward()
    np.testing.assert_allclose(outputs, net(w, x).detach(), atol=1e-10)
    np.testing.assert_allclose(gradient, w.grad, atol=1e-9)
    np.testing.assert_allclose(prior_std, net.prior_std(), rtol=1e-6)


def test_a_contour_of_a_bowl_is_a_whole_circle(js):
    pieces = js("arrays contours", "contourSegments(grid(Math.hypot, [-2, 2], [-1.5, 3], 80), 1)")
    ends = np.reshape(pieces, (-1, 2, 2))
    np.testing.assert_allclose(np.linalg.norm(ends, axis=2), 1, atol=1e-3)
    length = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).sum()
    assert length == pytest.approx(2 * np.pi, rel=1e-3)
