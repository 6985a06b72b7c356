import pytest

from bnn_tutorial.assignments import check


def test_mistakes_that_give_one_value_all_get_their_advice():
    with pytest.raises(AssertionError, match=r"Sum\. Sides\.$"):
        check.close(3.0, 2.0, "The ratio", {"Sum.": 3.0, "Sides.": 3.0, "Mean.": 4.0})
