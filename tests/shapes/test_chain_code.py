import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_digits

import editlearn as el

STEPS = {"0": (0, 1), "1": (-1, 1), "2": (-1, 0), "3": (-1, -1)}
STEPS |= {str(int(d) + 4): (-row, -column) for d, (row, column) in STEPS.items()}


def largest(image, **options):
    return el.chain_code(image, outlines="largest", **options)


def picture(text):
    return np.array([[pixel == "#" for pixel in row] for row in text.split()])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("#", ""),
        ("###", "0044"),
        ("# #", "62"),
        ("### #.# ###", "00664422"),
        (".#. #.# .#.", "7531"),
        (".#. #.#", "7351"),  # passes through its start
        ("#... ..## ..##", "0642"),  # the speck is ignored
    ],
)
def test_worked_contours(text, code):
    assert largest(picture(text)) == code


def test_the_walk_is_closed_and_visits_exactly_the_outer_boundary(rng):
    for _ in range(200):
        patches, _ = ndimage.label(np.pad(rng.random((8, 8)) < 0.5, 1), np.ones((3, 3)))
        patch = patches == 1 + np.bincount(patches.ravel())[1:].argmax()
        solid = ndimage.binary_fill_holes(patch)
        boundary = np.argwhere(solid & ~ndimage.binary_erosion(solid))
        walk = np.cumsum([np.argwhere(patch)[0], *map(STEPS.get, largest(patch))], axis=0)
        assert walk[0].tolist() == walk[-1].tolist()
        assert set(map(tuple, walk)) == set(map(tuple, boundary))


def test_ink_is_found_however_the_image_is_stored():
    grey = np.pad(load_digits().images[2], 2) * 15
    code = largest(grey >= 120)
    colour = np.stack([grey] * 3, axis=2).astype(np.uint8)
    transparent = np.dstack([0 * colour, grey])
    opaque = np.dstack([255 - colour, np.full(grey.shape, 255)])
    for image in (grey, grey / 240, 240 - grey - (grey == 120), colour, transparent):
        assert largest(image) == code
    assert largest(opaque, threshold=136) == code
    assert largest([[0, 0], [0, 9]], ink="dark") == "052"


@pytest.mark.parametrize(
    ("image", "message"),
    [(np.zeros((3, 3)), "blank"), (np.ones(64), "Reshape"), ([[0, np.nan]], r"pixel at \(0, 1\)")],
)
def test_bad_images(image, message):
    with pytest.raises(el.InputError, match=message):
        largest(image)
