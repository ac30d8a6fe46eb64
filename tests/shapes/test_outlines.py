import io
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import editlearn as el
from tests.shapes.glyphs import LETTERS, render, scanned, write_folder

FILES = Path(__file__).parents[1] / "released" / "files"


def code(image, **options):
    return el.chain_code(image, **options)


KNOWN = [code(render(letter)) for letter in LETTERS]


def parts(text):
    return re.split("[a-h]+", text)


def test_every_patch_and_hole_is_an_outline():
    assert [len(parts(each)) for each in KNOWN] == [2, 1, 2, 1, 2, 4, 2, 3]
    ring = np.pad(np.pad(np.zeros((50, 50)), 25, constant_values=1), 3)
    outer, hole = (re.sub(r"(.)\1*", r"\1", re.sub("[1357]", "", p)) for p in parts(code(ring)))
    assert (outer, hole) == ("0642", "6024")


@pytest.mark.parametrize("size", [24, 30, 120, 900])
def test_size_does_not_count(size):
    codes = [code(render(letter, size)) for letter in LETTERS]
    assert el.nearest(codes, KNOWN)[1].ravel().tolist() == list(range(8))


@pytest.mark.parametrize("negative", [False, True])
def test_uneven_paper_noise_and_specks(rng, negative):
    pages = [scanned(rng, render(letter)) for letter in LETTERS]
    codes = [code(255 - page if negative else page) for page in pages]
    assert [len(parts(each)) for each in codes] == [len(parts(each)) for each in KNOWN]
    assert el.nearest(codes, KNOWN)[1].ravel().tolist() == list(range(8))


def test_specks_and_pinholes_change_nothing():
    image = np.array(render("O", 200))
    clean, (row, column) = code(image), np.argwhere(image == 0)[np.sum(image == 0) // 2]
    image[3:6, 3:6], image[-9, 40], image[row, column] = 0, 0, 255
    assert el.distance(code(image), clean) <= 2


def test_dust_that_is_darker_than_the_pencil():
    page = np.full((200, 200), 230)
    page[80:180, 95:105] = 130
    dusty = page.copy()
    dusty[20:23, 20:23] = 0
    assert code(dusty) == code(page)
    assert code(np.pad([[0, 170], [170, 200]], 30, constant_values=255))
    with pytest.raises(el.InputError, match="blank"):
        code(np.pad([[0]], 30, constant_values=255))


def test_blank_paper_is_refused(rng):
    paper = np.linspace(120, 240, 80) + rng.normal(0, 3, (80, 80))
    for image in np.full((9, 9), 200), paper, 230 + rng.normal(0, 3, (80, 80)):
        with pytest.raises(el.InputError, match="blank"):
            code(image)


def test_the_largest_outline_is_one():
    assert len(parts(code(render("i"), outlines="largest"))) == 1


def test_glyphs_of_one_outer_outline_differ(editlearn):
    ring = np.pad(np.pad(np.zeros((20, 20)), 8, constant_values=1), 12)
    dotted = ring.copy()
    dotted[1:9, 26:34] = 1
    Path("g").mkdir()
    for name, ink in {"disc": np.pad(np.ones((36, 36)), 12), "o": ring, "dot": dotted}.items():
        Image.fromarray(ink == 0).save(f"g/{name}.png")
    assert len({*el.read_dataset("g").items}) == 3
    assert len({*el.read_dataset("g", outlines="largest").items}) == 1
    assert editlearn("distance", "g")[1].split().count("0") == 3


@pytest.mark.parametrize(
    ("paper", "ink", "clear"), [(60000, 9000, 60000), (60000, 9000, 5), (300, 40000, 300)]
)
def test_a_grey_image_of_16_bits_with_a_transparent_value(paper, ink, clear):
    glyph, file = np.asarray(render("i")) < 128, io.BytesIO()
    Image.fromarray(np.where(glyph, ink, paper).astype("u2")).save(file, "PNG", transparency=clear)
    assert el.read_dataset(io.BytesIO(file.getvalue())).items == [el.glyph_record(glyph)]


def test_a_new_model_takes_all_outlines_and_remembers_that(editlearn):
    write_folder("known", [-8, -4, 0, 4, 8])
    write_folder("new", [2], size=130)
    assert editlearn("fit", "known", "-o", "m", "--method", "unit")[0] == 0
    rows = [line.split("\t") for line in editlearn("predict", "m", "new")[1].splitlines()[1:]]
    assert [(name[:2], label) for name, label in rows] == [(f"c{k}", f"c{k}") for k in range(8)]
    assert "outlines all" in editlearn("show", "m")[1]
    Path("w.tsv").write_text("item\tlabel\nab\tx\ncd\ty\n")
    editlearn("fit", "w.tsv", "-o", "m", "--method", "unit")
    assert "outlines" not in editlearn("show", "m")[1]


def test_a_released_model_of_images_gives_the_same_answers(editlearn):
    out = editlearn("predict", FILES / "glyphs.model", FILES / "glyphs.zip")[1]
    assert out == (FILES / "glyphs.tsv").read_text()


def test_a_picture_marks_the_steps_that_are_edited():
    script = el.edit_script("0066a44", "0766a4")
    ax = el.plot.contour("0066a44", script=script)
    assert [line.get_linestyle() for line in ax.lines[:3]] == ["-", ":", "-"]
    assert ax.lines[3].get_xydata().tolist() == [[1, 0], [2, 0]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["substitute", "delete"]
    with pytest.raises(el.InputError, match="neither from nor to"):
        el.plot.contour("0642", script=script)
    pyplot.close("all")


def test_a_report_draws_the_glyphs_that_were_mistaken(editlearn):
    write_folder("known", [-8, -4, 0, 4, 8])
    write_folder("test", [12])
    Path("test/c0").rename("test/c9")
    editlearn("evaluate", "known", "--test", "test", "--method", "unit", "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert all(part in page for part in ("<svg", "stroke-dasharray", "stroke-width:5"))
