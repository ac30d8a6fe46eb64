"""The public names, which load on first use."""

import pytest

import editlearn as el


@pytest.mark.parametrize("package", [el, el.io])
def test_every_name_loads_and_is_listed(package):
    assert {"Dataset", "load"} <= {*package.__all__} <= {*dir(package)}
    for name in package.__all__:
        assert getattr(package, name).__name__ == name
    with pytest.raises(AttributeError, match="has no attribute 'absent'"):
        _ = package.absent


def test_a_star_import_hides_no_module_of_python():
    assert "io" in dir(el)
    assert "io" not in el.__all__
