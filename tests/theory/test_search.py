"""Gradient descent reaches a bound where a theorem applies, and passes it where none does."""

import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial import theory
from bnn_tutorial.theory import correlated_family, dropout_family, mean_field_family

LINE, PLANE, DEEP = bnn.Network((1, 8, 1)), bnn.Network((2, 8, 1)), bnn.Network((1, 8, 4, 1))
DROPPED = dropout_family(PLANE, drop_inputs=True)

COVERED = {
    "through the origin": (mean_field_family(PLANE), [0.3, 0.3], [[-1, -1], [2, 2]]),
    "parallel to an axis": (mean_field_family(PLANE), [1, 0], [[1, -1], [1, 2]]),
    "beyond the paper's lines": (mean_field_family(PLANE), [0.5, -0.5], [[-1, -2], [2, 1]]),
    "box": (mean_field_family(PLANE), [0.2, -0.3], theory.box_corners([1, 1])),
    "dropout, any line": (dropout_family(PLANE), [0.5, 0.5], [[0, 1], [1, 0]]),
    "inputs dropped, origin": (DROPPED, [0, 0], [[1, 0], [-1, 1], [-1, -1]]),
}
UNCOVERED = {
    "off-centre line": (mean_field_family(PLANE), [0.5, 0.5], [[0, 1], [1, 0]]),
    "past the nearer end": (mean_field_family(LINE), 2, [-1, 4]),
    "correlated weights": (correlated_family(LINE), 0, [-1, 1]),
    "mean-field, two layers": (mean_field_family(DEEP), 0, [-1, 1]),
    "dropout, two layers": (dropout_family(DEEP), 0, [-1, 1]),
    "dropout, tanh": (dropout_family(bnn.Network((1, 8, 1), "tanh")), 0, [-1, 1]),
    "inputs dropped, elsewhere": (DROPPED, [1, 0], [[1, 1], [1, -1]]),
}


@pytest.mark.parametrize("case", COVERED)
def test_the_search_presses_against_a_theorem_and_fails(case):
    search = theory.search_counterexample(*COVERED[case])
    assert not search.broken and search.ratio > 0.95
    assert search.history.max() <= 1 + 1e-9


@pytest.mark.parametrize("case", UNCOVERED)
def test_the_search_succeeds_once_a_condition_is_dropped(case):
    search = theory.search_counterexample(*UNCOVERED[case])
    assert search.broken and search.ratio > 1.5


@pytest.mark.parametrize("case", ["mean-field, two layers", "correlated weights"])
def test_a_counterexample_survives_sampling_the_real_network(case):
    member = theory.search_counterexample(*UNCOVERED[case], steps=60).member
    network, parameters = member.family.network, member.parameters
    noise = torch.randn(50_000, network.size, generator=torch.Generator().manual_seed(1)).double()
    mean, rest = parameters[: network.size], parameters[network.size :]
    if case == "correlated weights":
        root = torch.block_diag(torch.zeros(16, 16), rest.view(9, 9))
    else:
        root = rest.exp().diag()
    x = torch.tensor([[-1.0], [0.0], [1.0]]).double()
    variance = network(mean + noise @ root.T, x)[..., 0].var(0)
    assert variance[1] > 10 * (variance[0] + variance[2])
    assert member.moments(x)[1][1].item() == pytest.approx(variance[1].item(), rel=0.1)


@pytest.mark.parametrize("family", [mean_field_family, dropout_family])
def test_only_a_second_layer_lets_a_family_match_the_gp(family):
    """The first criterion: does the family hold a good approximation at all?"""
    x, mean, variance = theory.two_cluster_target(21)
    errors = []
    for hidden in [(30,), (30, 30)]:
        network = bnn.Network((1, *hidden, 1))
        member = theory.match_moments(family(network), x, mean=mean, variance=variance, steps=500)
        errors.append((member.moments(x)[1] - variance).abs().max() / variance.max())
    assert errors[0] > 0.3 and errors[1] < 0.15


@pytest.mark.parametrize("method", ["mean_field", "dropout"])
def test_holding_a_good_member_is_not_selecting_it(method):
    """The second criterion: at depth 2 the method's own objective still loses the bump."""
    gp, cluster = theory.two_cluster_gp(), torch.linspace(0.7, 1.0, 5)
    x = torch.cat([-cluster, cluster])
    fit = getattr(bnn, method).fit(gp.model, x, gp.predict(x).mean, steps=1000, progress=False)
    assert fit.predict([0.0]).variance < 0.25 * gp.predict([0.0]).variance


def test_a_seed_repeats_a_search_and_global_state_is_left_alone():
    state = torch.get_rng_state()
    first, again, other = (
        theory.search_counterexample(mean_field_family(DEEP), 0, [-1, 1], steps=3, seed=seed).ratio
        for seed in (0, 0, 1)
    )
    assert first == again != other and torch.equal(state, torch.get_rng_state())


def test_bad_input_is_named():
    family = mean_field_family(LINE)
    for name, call in [
        ("point", lambda: theory.search_counterexample(family, [0, 0], [-1, 1])),
        ("anchors", lambda: theory.search_counterexample(family, 0, [])),
        ("restarts", lambda: theory.search_counterexample(family, 0, [1], restarts=0)),
        ("variance", lambda: theory.match_moments(family, [0], mean=[0], variance=[-1])),
        ("mean", lambda: theory.match_moments(family, [0], mean=[0, 1], variance=[1])),
        ("network", lambda: mean_field_family(bnn.Network((1, 4, 3)))),
        ("rate", lambda: dropout_family(LINE, rate=0)),
    ]:
        with pytest.raises(ValueError, match=name):
            call()
