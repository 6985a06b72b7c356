import numpy as np
import pytest

import bnn_tutorial as bnn

TRAINING, TEST = "training, per point", "test, per point"


def test_either_handle_moves_the_weights_and_both_scores(mount):
    figure = mount(bnn.widgets.WeightsRegression())
    for handle, target in enumerate([(1.0, 3.0), (2.0, 1.0)]):
        before = figure.number(TRAINING), figure.number(TEST)
        figure.drag_to(handle, *target)
        assert figure.state["weights"] == pytest.approx(target, abs=0.03)
        assert figure.number(TRAINING) != before[0]
        assert figure.number(TEST) != before[1]


def test_the_best_weights_for_a_small_training_set_are_not_the_best_on_the_test_set(mount):
    figure = mount(bnn.widgets.WeightsRegression())
    figure.click("Best on test")
    training, test = figure.number(TRAINING), figure.number(TEST)
    figure.click("Best on training")
    assert figure.number(TRAINING) > training
    assert figure.number(TEST) < test


def test_more_data_bring_the_two_summits_together(mount):
    figure = mount(bnn.widgets.WeightsRegression())
    figure.click("Best on test")
    best = np.array(figure.state["weights"])

    def typical_distance(points):
        distances = []
        for seed in range(5):
            figure.set(points=points, seed=seed)
            figure.click("Best on training")
            distances.append(np.linalg.norm(figure.state["weights"] - best))
        return np.mean(distances)

    assert typical_distance(200) < typical_distance(6) / 2
