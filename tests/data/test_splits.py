import numpy as np
import pytest

from bnn_tutorial.data import splits


def test_a_random_split_of_naval_has_the_authors_sizes():
    train, test = splits.random(11_934, seed=3)
    assert (len(train), len(test)) == (10_740, 1_194)
    assert sorted([*train, *test]) == list(range(11_934))
    assert set(test) != set(splits.random(11_934, seed=4)[1])


def test_a_gap_is_the_middle_third():
    values = np.array([8, 0, 4, 1, 7, 3, 2, 6, 5])
    train, test = splits.gap(values)
    assert values[test].tolist() == [3, 4, 5] and values[train].tolist() == [0, 1, 2, 6, 7, 8]


def test_a_column_that_is_constant_in_training_is_not_blown_up():
    scaler = splits.Scaler.of(np.array([[0.1, 1], [0.1, 2], [0.1, 3]]))
    assert scaler(np.array([[0.3, 2]]))[0] == pytest.approx([0.2, 0])
