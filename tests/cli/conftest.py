import pytest

import editlearn as el
from tests.oracles import SAMPLES


@pytest.fixture(scope="session")
def digits():
    """Rows of a label and a chain code."""
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    return list(zip(data.labels, data.items, strict=True))[:400]
