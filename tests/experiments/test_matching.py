from dataclasses import replace

import pytest
import torch

from bnn_tutorial.experiments import _matching, good_start, moment_fit
from bnn_tutorial.experiments.catalogue import Unit
from bnn_tutorial.inference.native import loop


@pytest.mark.parametrize("method", ["mean_field", "dropout"])
def test_the_mixed_loss_takes_the_same_steps_with_and_without_a_compiler(method, monkeypatch):
    if not loop.available():
        pytest.skip("needs a C compiler")
    settings = replace(good_start.PRESETS["quick"], width=6)
    model = settings.model(1, 3.0)
    x, y, target = _matching.target(settings, model, "cpu")

    def fitted(share):
        (fit,) = _matching.match(settings, method, model, (x, y), target, [(30, share)])
        return fit.predict(target.x).mean

    compiled = {share: fitted(share) for share in (0.0, 0.01, 1.0)}
    monkeypatch.setattr(loop, "available", lambda: False)
    for share, mean in compiled.items():
        assert torch.allclose(fitted(share), mean, atol=1e-3)
    assert not torch.allclose(compiled[0.0], compiled[1.0], atol=1e-3)


def test_the_quick_preset_escapes_the_flat_variance():
    unit = Unit({"depth": 2, "method": "mean_field"})
    rows = moment_fit.run(moment_fit.PRESETS["quick"], unit, 0, {}, "cpu")["results"]
    at_cluster, in_gap = rows[12]["std"], rows[50]["std"]
    assert in_gap > 4 * at_cluster
