import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def extra_data():
    """The folder of real data sets that may not be shipped."""
    if not os.environ.get("EDITLEARN_DATA"):
        pytest.skip("EDITLEARN_DATA is not set")
    return Path(os.environ["EDITLEARN_DATA"])
