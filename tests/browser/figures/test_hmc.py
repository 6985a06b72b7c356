import pytest

import bnn_tutorial as bnn

pytestmark = pytest.mark.browser


def test_short_steps_are_accepted_and_long_ones_diverge(mount):
    figure = mount(bnn.widgets.Hmc())
    figure.click("Step")
    figure.frames()
    assert len(figure.probe["path"]) == figure.state["leapfrog_steps"] + 1
    assert figure.number("accepted") > 90 and figure.number("divergences") == 0
    figure.control("step_size").press("End")
    figure.frames()
    assert figure.number("accepted") < 20 and figure.number("divergences") > 5


def effective_draws(figure, steps, **state):
    """Return the effective draws that ``steps`` steps give, from a run at least that long."""
    figure.set(speed=1000, **state)
    figure.click("Play")
    figure.wait_until_idle()
    return figure.number("effective draws") * steps / figure.number("steps")


def test_long_paths_beat_a_random_walk(mount):
    figure = mount(bnn.widgets.Hmc())
    gliding = effective_draws(figure, 1000)
    assert figure.probe["std"] == pytest.approx(figure.probe["exactStd"], rel=0.1)
    assert gliding > 10 * effective_draws(figure, 1000, leapfrog_steps=1)


def test_a_network_is_sampled_well_with_the_default_settings(mount):
    figure = mount(bnn.widgets.Hmc(target="network"))
    assert effective_draws(figure, 1000) > 200
