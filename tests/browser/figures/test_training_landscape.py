import numpy as np

import bnn_tutorial as bnn


def test_training_moves_the_maps_and_the_scores_part_company(mount):
    figure = mount(bnn.widgets.TrainingLandscape())
    first = figure.probe["trainingMap"]
    figure.drag(0, 10, 10)
    assert figure.probe["trainingMap"] == first, "only the other weights shape the map"

    figure.click("Reset")
    figure.click("Train")
    figure.wait_until_idle()
    assert np.abs(np.subtract(figure.probe["trainingMap"], first)).mean() > 0.5
    training, test = np.transpose(figure.probe["scores"])
    assert training[-1] > training[test.argmax()] > training[0]
    assert test.max() > max(test[0], test[-1]) + 0.1
    assert figure.state["playing"] is False

    figure.click("Train again")
    assert figure.probe["steps"] < 1000
