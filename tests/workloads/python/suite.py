"""Tests of a model, for pytest. The file's name keeps them out of the project's own runs of pytest.

With PLANT=1 one of them keeps its outputs, and with them their graphs: 705 MiB.
"""
import os
import time

import pytest

from common import DEVICE
from models import CLASSES, Net, batch

CACHE = []


@pytest.fixture(scope="session")
def model():
    return Net().to(DEVICE)


@pytest.mark.parametrize("case", range(20))
def test_forward(model, case):
    for _ in range(4):
        x, _ = batch(8192)
        out = model(x)
        if case == 13 and os.environ.get("PLANT"):
            CACHE.append(out)
        assert out.shape == (8192, CLASSES)
        time.sleep(0.04)
