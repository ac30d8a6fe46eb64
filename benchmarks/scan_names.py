"""Make the sample of scanned names: print them badly, and have Tesseract read them.

    python benchmarks/scan_names.py

It reads `data/names.txt`, and writes `data/scanned.txt` and `data/scanned_answers.txt`.
"""

import io
import subprocess

import numpy as np
from common import SAMPLES
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFilter, ImageFont

rng = np.random.default_rng(0)
names = (SAMPLES / "names.txt").read_text().split()
font = ImageFont.truetype(findfont("DejaVu Serif"), 24)
answers, pages = rng.choice(names, 1200).tolist(), []
for name in answers:
    page = Image.new("L", (220, 44), 255)
    ImageDraw.Draw(page).text((8, 6), name, font=font)
    blurred = np.array(page.filter(ImageFilter.GaussianBlur(1.3))) + rng.normal(0, 16, (44, 220))
    pages.append(Image.fromarray(blurred > 135))
book = io.BytesIO()
pages[0].save(book, "TIFF", save_all=True, append_images=pages[1:])
read = subprocess.run(
    ["tesseract", "-", "-", "--psm", "7"], input=book.getvalue(), capture_output=True, check=True
)
texts = [page.strip() for page in read.stdout.decode().split("\f")]
rows = [(text, name) for text, name in zip(texts, answers, strict=False) if text]
for file, column in zip(("scanned", "scanned_answers"), zip(*rows, strict=True), strict=True):
    (SAMPLES / f"{file}.txt").write_text("\n".join(column) + "\n", encoding="utf-8")
