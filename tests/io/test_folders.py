"""No class or document of a folder is left out unasked."""

import shutil

import pytest

import editlearn as el


@pytest.fixture(params=["folder", "zip"])
def laid_out(request, tmp_path):
    def lay_out(files):
        for name, content in ({"a/1.xml": "<a/>", "a/2.xml": "<b/>"} | files).items():
            (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        if request.param == "folder":
            return tmp_path / "set"
        return shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")

    return lay_out


@pytest.mark.parametrize(
    ("name", "content"),
    [("b/1.json", '{"a": 1}'), ("a/3.json", "{}"), ("b/1.txt", "word"), ("a/3", "<c/>")],
)
def test_a_mixture_is_refused_unless_a_format_is_named(laid_out, name, content):
    path = laid_out({name: content})
    with pytest.raises(el.InputError, match=f"{name} is not in the format.*format="):
        el.read_dataset(path)
    with pytest.warns(UserWarning, match=f"left out: 1, such as .*{name}"):
        assert len(el.read_dataset(path, format="xml")) == 2


def test_files_about_the_data_set_are_named(laid_out):
    path = laid_out({"b/1.xml": "<c/>", "about.json": "{}", "a/README": "Notes"})
    with pytest.warns(UserWarning, match="left out: 2"):
        assert el.read_dataset(path).labels == ["a", "a", "b"]
