import math

import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core.problem import prepare
from bnn_tutorial.core.samples import WeightSamples

PROGRAM = """{
    const net = new Mlp([1, 8, 1], "tanh");
    const logs = runningLogLikelihoods(weights.map((w) => net.predict(w, x)), y, 0.3);
    const curves = weights.map((w) => net.predict(w, xs));
    return logs.map(weigh).map((poll) => ({ ...poll, ...weightedMoments(curves, poll.votes) }));
}"""


def test_votes_evidence_and_band_match_the_package_for_each_number_of_points(js):
    model = bnn.Model(hidden=(8,), activation="tanh", weight_std=2.0, likelihood=bnn.Gaussian(0.3))
    weights = model.network(1).sample_prior(200, torch.Generator().manual_seed(0))
    x, y, xs = [-1.0, 0.5, 1.5], [-1.2, 1.1, 0.3], [-2.0, 0.0, 1.0]
    polls = js("importance mlp", PROGRAM, weights=weights, x=x, y=y, xs=xs)

    assert polls[0]["effective"] == pytest.approx(200)
    assert polls[0]["logEvidence"] == pytest.approx(0)
    for n in (1, 2, 3):
        logs = prepare(model, x[:n], y[:n], device="cpu").log_likelihood(weights)
        votes = logs.softmax(0)
        posterior = WeightSamples(
            model=model, inputs=1, weights=weights, log_weights=logs.log_softmax(0)
        )
        prediction = posterior.predict(xs)
        assert polls[n]["votes"] == pytest.approx(votes.tolist(), abs=1e-5)
        assert polls[n]["effective"] == pytest.approx(1 / votes.square().sum().item(), rel=1e-4)
        evidence = logs.logsumexp(0).item() - math.log(200)
        assert polls[n]["logEvidence"] == pytest.approx(evidence, abs=1e-4)
        assert polls[n]["mean"] == pytest.approx(prediction.mean.tolist(), abs=1e-4)
        assert polls[n]["std"] == pytest.approx(prediction.std.tolist(), abs=1e-4)


def test_likelihoods_that_underflow_still_vote(js):
    poll = js("importance", "weigh(Float64Array.of(-5000, -5000, -9000))")
    assert poll["votes"] == pytest.approx([0.5, 0.5, 0])
    assert poll["effective"] == pytest.approx(2)
    assert poll["logEvidence"] == pytest.approx(-5000 + math.log(2 / 3))
