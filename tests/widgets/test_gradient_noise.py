import pytest
import torch
from torch.distributions import Normal

SHAPES = {
    "bowl": lambda w: w**2,
    "ripples": lambda w: w / 2 + torch.sin(8 * w),
    "step": lambda w: 2 + 2 * torch.sign(w - 0.5),
}
MEAN, STD, OFFSET = 0.7, 0.25, 1.5


def parameters(*shape):
    return [torch.full(shape, v, dtype=torch.float64, requires_grad=True) for v in (MEAN, STD)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_true_gradient_matches_quadrature(js, shape):
    mean, std = parameters()
    w = (torch.arange(-40_000, 40_000, dtype=torch.float64) + 0.5) / 10_000
    expectation = (SHAPES[shape](w) * Normal(mean, std).log_prob(w).exp()).sum() / 10_000
    exact = torch.stack(torch.autograd.grad(expectation, (mean, std))).tolist()
    ours = js("gradient-estimators", f"SHAPES.{shape}.gradient({MEAN}, {STD})")
    assert [ours["mean"], ours["std"]] == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("parameter", ["mean", "std"])
def test_both_estimators_match_autograd_on_the_same_noise(js, shape, parameter):
    noise = torch.randn(5, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    setting = {"shape": shape, "offset": OFFSET, "mean": MEAN, "std": STD, "parameter": parameter}
    program = "estimates(setting, noise, 5, 4)"
    ours = js("gradient-estimators", program, setting=setting, noise=noise.flatten())

    mean, std = parameters(5, 1)
    w = mean + std * noise
    g = SHAPES[shape](w) + OFFSET
    surrogates = {"pathwise": g, "score": g.detach() * Normal(mean, std).log_prob(w.detach())}
    for name, surrogate in surrogates.items():
        wanted = mean if parameter == "mean" else std
        (gradient,) = torch.autograd.grad(surrogate.mean(1).sum(), wanted)
        assert ours[name] == pytest.approx(gradient.flatten().tolist())
