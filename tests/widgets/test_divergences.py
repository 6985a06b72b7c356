from dataclasses import asdict

import pytest

from bnn_tutorial.theory.divergences import Mixture, closest_gaussian, jensen_shannon, kl, normal

PACKAGE = {"kl_q_p": kl, "kl_p_q": lambda q, p: kl(p, q), "jensen_shannon": jensen_shannon}
GAUSSIANS = [(1.2, 0.6), (0, 0.3), (0, 3), (-5, 0.3), (5, 3)]


def target(separation):
    return Mixture(weights=(0.4, 0.6), means=(-separation / 2, separation / 2), stds=(0.5, 0.7))


@pytest.mark.parametrize("separation", [0, 4, 6])
@pytest.mark.parametrize(("step", "tolerance"), [(0.04, 1e-4), (0.3, 0.02)], ids=["readout", "map"])
def test_divergences_match_the_package(js, separation, step, tolerance):
    p = target(separation)
    program = "names.flatMap((name) => qs.map((q) => divergenceFrom(p, step)(name, ...q)))"
    ours = js("divergences", program, p=asdict(p), step=step, names=list(PACKAGE), qs=GAUSSIANS)
    theirs = [divergence(normal(*q), p) for divergence in PACKAGE.values() for q in GAUSSIANS]
    assert ours == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize("name", PACKAGE)
@pytest.mark.parametrize("start", [(-3, 0.4), (1.2, 0.6), (4, 0.3)])
def test_descent_ends_at_the_minimum_that_the_package_finds(js, name, start):
    program = """{
        const measure = divergenceFrom(p);
        const loss = ([mean, logStd]) => measure(name, mean, Math.exp(logStd));
        const limits = [[-5, 5], [Math.log(0.3), Math.log(3)]];
        let [point, steps] = [[start[0], Math.log(start[1])], 0];
        for (let next; steps < 1000 && (next = descend(loss, point, limits)); steps++) point = next;
        return [point[0], Math.exp(point[1]), steps];
    }"""
    p = target(4)
    mean, std, steps = js("divergences descent", program, p=asdict(p), name=name, start=start)
    peak = normal(2 if start[0] > 0 else -2, 0.5)
    best = closest_gaussian(lambda q: PACKAGE[name](q, p), start=peak)
    assert (mean, std) == pytest.approx((best.mean, best.std), abs=0.01)
    assert steps < 300


def test_descent_slides_along_a_limit(js):
    program = """{
        const loss = ([a, b]) => (a - 5) ** 2 + (b - a) ** 2;
        let point = [0, -1];
        for (let next; (next = descend(loss, point, [[-1, 1], [-3, 3]])); ) point = next;
        return point;
    }"""
    assert js("descent", program) == pytest.approx([1, 1], abs=1e-3)
