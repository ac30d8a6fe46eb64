import pytest

import editlearn as el


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read that."""

    def read(content, labels=None, name="data", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        if labels:
            options["labels"] = tmp_path / "side"
            options["labels"].write_bytes(labels if isinstance(labels, bytes) else labels.encode())
        return el.read_dataset(tmp_path / name, **options)

    return read
