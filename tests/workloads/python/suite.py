"""Correct tests of a model, for pytest. The file's name keeps them out of the project's own runs of pytest."""
import time

import pytest

from common import DEVICE
from models import CLASSES, Net, batch


@pytest.fixture(scope="session")
def model():
    return Net().to(DEVICE)


@pytest.mark.parametrize("case", range(20))
def test_forward(model, case):
    for _ in range(4):
        x, _ = batch(8192)
        assert model(x).shape == (8192, CLASSES)
        time.sleep(0.04)
