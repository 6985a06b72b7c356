import bnn_tutorial as bnn

TRAINING, TEST = "training, per point", "test, per point"


def test_the_probabilities_follow_the_handle(mount):
    figure = mount(bnn.widgets.WeightsClassification())
    probabilities = figure.root.locator("canvas").nth(2)
    before = probabilities.evaluate("(canvas) => canvas.toDataURL()")
    figure.drag_to(0, 1, 1)
    assert probabilities.evaluate("(canvas) => canvas.toDataURL()") != before


def test_each_summit_wins_on_its_own_set(mount):
    figure = mount(bnn.widgets.WeightsClassification())
    figure.click("Best on test")
    training, test = figure.number(TRAINING), figure.number(TEST)
    figure.click("Best on training")
    assert figure.number(TRAINING) > training
    assert figure.number(TEST) < test
