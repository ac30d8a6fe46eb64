"""Glyphs that differ by dots, strokes and holes, in a font that comes with matplotlib."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

LETTERS = "i\u0131=\u2212a\u00e4O\u0398"
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")


def render(letter, size=60, angle=0):
    image = Image.new("L", (size * 3 // 2,) * 2, 255)
    font = ImageFont.truetype(FONT, size)
    ImageDraw.Draw(image).text((size * 3 // 4,) * 2, letter, 0, font, "mm")
    return image.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)


def scanned(rng, image):
    """Return a glyph in pencil, on noisy paper whose shadow is darker than some of the ink."""
    ink = 1 - np.asarray(image) / 255
    rows, columns = np.indices(ink.shape) / len(ink)
    light = 240 - 130 * columns - 60 * (rows - 0.5) ** 2
    page = light * (1 - 0.45 * ink) + rng.normal(0, 3, ink.shape)
    page[tuple(rng.integers(8, size=(2, 3)))] = 40
    return page.clip(0, 255).astype(np.uint8)


def write_folder(folder, angles, size=60):
    for k, letter in enumerate(LETTERS):
        Path(folder, f"c{k}").mkdir(parents=True, exist_ok=True)
        for angle in angles:
            render(letter, size, angle).save(Path(folder, f"c{k}", f"{angle}.png"))
