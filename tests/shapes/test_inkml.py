"""Each form of the InkML recommendation gives the item that its points give in JSON."""

import json

import numpy as np
import pytest

import editlearn as el

INK = '<ink xmlns="http://www.w3.org/2003/InkML">{}</ink>'
L = [[0, 0], [0, 50], [0, 100], [50, 100], [100, 100]]
TRACE = "<trace>0 0,0 50,0 100,50 100,100 100</trace>"
SWAPPED = "0 0,50 0,100 0,100 50,100 100"
TRUTH = '<annotation type="truth">{}</annotation>'.format


def layout(*names, id="f"):
    channels = "".join(f'<channel name="{name}"/>' for name in names)
    return f'<traceFormat xml:id="{id}">{channels}</traceFormat>'


def transform(mapping, kind="affine"):
    inner = f'<canvasTransform><mapping type="{kind}">{mapping}</mapping></canvasTransform>'
    return f'<definitions><context xml:id="c">{inner}</context></definitions>'


def source(across, down):
    stated = '<channelProperty channel="{}" name="resolution" value="{}" units="{}"/>'.format
    properties = (
        f"<channelProperties>{stated('X', *across)}{stated('Y', *down)}</channelProperties>"
    )
    return f'<inkSource xml:id="s">{layout("X", "Y")}{properties}</inkSource>'


@pytest.fixture
def read(tmp_path):
    def read(body, name="a.inkml"):
        (tmp_path / name).write_text(INK.format(body))
        return el.read_dataset(tmp_path / name)

    return read


@pytest.fixture
def items(tmp_path):
    def items(*drawings):
        (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"strokes": d}) for d in drawings))
        return el.read_dataset(tmp_path / "a.jsonl").items

    return items


FORMS = {
    "plain": TRACE,
    "a trace that is only defined": f"<definitions><trace>500 0,900 0</trace></definitions>{TRACE}",
    "a format that is only defined": f"<definitions>{layout('Y', 'X')}</definitions>{TRACE}",
    "the latest format": f"{layout('X', 'Y', id='g')}{layout('Y', 'X')}<trace>{SWAPPED}</trace>",
    "the context of a group": f"""<definitions>{layout("Y", "X")}<context xml:id="c"
        traceFormatRef="#f"/><context xml:id="d" contextRef="#c"/></definitions>
        <traceGroup contextRef="#d"><trace>{SWAPPED}</trace></traceGroup>""",
    "contexts that add up": f"""<context>{layout("Y", "X")}</context><context><brush/></context>
        <trace>{SWAPPED}</trace>""",
    "back to the default": f'{layout("Y", "X")}<context contextRef="#DefaultContext"/>{TRACE}',
    "a mirror": transform("<affine>1 0 0,0 -1 0,</affine>")
    + '<trace contextRef="#c">0 0,0 -50,0 -100,50 -100,100 -100</trace>',
    "a shear": transform("<affine>1 -1 7,0 1 3</affine>")
    + '<trace contextRef="#c">0 0,50 50,100 100,150 100,200 100</trace>',
    "bound channels": transform(
        '<bind source="Y"/><bind source="X"/><bind target="X"/><bind target="Y"/>'
        "<affine>1 0 0,0 1 0</affine>"
    )
    + f'<trace contextRef="#c">{SWAPPED}</trace>',
    "resolutions": f"""<definitions>{source((10, "1/cm"), (0.5, "mm"))}
        <context xml:id="c" inkSourceRef="#s"/></definitions>
        <trace contextRef="#c">0 0,0 100,0 200,50 200,100 200</trace>""",
    "upwards": """<traceFormat><channel name="X"/><channel name="Y" orientation="-ve"/>
        </traceFormat><trace>0 100,0 50,0 0,50 0,100 0</trace>""",
    "a continuation": """<trace xml:id="a" continuation="begin">0 0,0 25</trace>
        <trace continuation="end" priorRef="#a">0 100,50 100,100 100</trace>""",
    "hexadecimal": "<trace>#0 #0,#0 #32,#0 #64,#32 #64,#64 #64</trace>",
    "hexadecimal time first": layout("T", "X", "Y")
    + "<trace>#1E 0 0,#1F 0 50,#20 0 100,#21 50 100,#22 100 100</trace>",
    "stars": "<trace>0 0,* 50,* 100,50 *,100 *</trace>",
    "stars among differences": "<trace>0 0,'0'50,**,'50'0,**,</trace>",
    "a pen that hovers": layout("X", "Y", "S")
    + """<trace type="indeterminate">9 9 F,0 0 T,0 100 *,100 100 T,7 7 F</trace>
        <trace type="penUp">3 9 F,4 8 F</trace>""",
    "a view of a group": f"""<definitions><traceGroup xml:id="g">{TRACE}</traceGroup></definitions>
        <traceGroup>{TRUTH("L")}<traceView traceDataRef="#g"/></traceGroup>""",
    "a view without a label": f"""<definitions><traceGroup xml:id="g">{TRACE}</traceGroup>
        </definitions><traceView traceDataRef="#g"/>""",
    "a view of what is drawn": f"""<traceGroup id="g">{TRACE}</traceGroup>
        <traceView traceDataRef="g"/>""",
    "a mapping by name": f"""<definitions><mapping xml:id="m" type="affine"><affine>0 1 0,1 0 0
        </affine></mapping></definitions><context><canvasTransform><mapping mappingRef="#m"/>
        </canvasTransform></context><trace>{SWAPPED}</trace>""",
    "a range": f"""<trace xml:id="a">7 7,0 0,0 50,0 100,50 100,100 100,5 5</trace>
        <traceGroup>{TRUTH("L")}<traceView traceDataRef="#a" from="2" to="6"/></traceGroup>""",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_letter(form, read, items):
    assert read(FORMS[form]).items == items([L])


def test_second_differences(read, items):
    points = np.cumsum([[0, 0], [20, 3], [20, 8], [20, 13], [10, 30], [0, 47]], axis=0).tolist()
    assert read("""<trace>0 0,'20'3,"0"5,**,- 10 17,*"*</trace>""").items == items([points])


def test_views_are_labelled_as_groups_are(read, items):
    view = '<traceView>{}<traceView traceDataRef="#{}"/></traceView>'.format
    traces = TRACE.replace("e>", 'e xml:id="a">', 1) + '<trace xml:id="b">200 0,200 100</trace>'
    data = read(traces + view(TRUTH("L"), "a") + view(TRUTH("I"), "b"))
    assert (data.items, data.labels) == (items([L], [[[0, 0], [0, 100]]]), ["L", "I"])


def test_a_range_reaches_into_groups(read, items):
    data = read("""<definitions><traceGroup xml:id="g"><trace>9 9,8 8</trace>
        <trace>1 1,0 0,0 40</trace><traceGroup><trace>0 20,30 20</trace>
        <trace>30 0,30 40,5 5</trace><trace>6 6</trace></traceGroup></traceGroup></definitions>
        <traceView traceDataRef="#g" from="2:2" to="3:2:2"/>""")
    assert data.items == items([[[0, 0], [0, 40]], [[0, 20], [30, 20]], [[30, 0], [30, 40]]])


def test_a_full_stop_is_an_item(read, items):
    group = '<traceGroup xml:id="{1}">{0}<traceView traceDataRef="{1}"/></traceGroup>'.format
    traces = '<trace id="0">0 0, 0 9</trace><trace id="1">3 9</trace>'
    data = read(traces + group(TRUTH("1"), 0) + group(TRUTH("."), 1))
    assert (data.items, data.labels) == (items([[[0, 0], [0, 9]]], [[[5, 5]]]), ["1", "."])


def test_ink_is_told_from_other_xml(read, items, tmp_path):
    data = read(TRUTH("L") + TRACE, "a.xml")
    assert (data.items, data.labels) == (items([L]), ["L"])
    (tmp_path / "b.xml").write_text("<ink><colour/></ink>")
    assert isinstance(el.read_dataset(tmp_path / "b.xml").items[0], el.Tree)


def test_nothing_is_left_out_in_silence(read, items):
    with pytest.warns(UserWarning, match="left out: 1"):
        assert read(f"<traceGroup>{TRUTH('L')}{TRACE}</traceGroup>{TRACE}").items == items([L])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<trace>1 2,3</trace>", "line 1: the point '3' lacks X or Y"),
        ("<trace>* 2</trace>", "lacks X or Y"),
        (layout("X", "T") + TRACE, "no X and Y"),
        ("<definitions><trace>1 2</trace></definitions>", "there is no trace"),
        ('<trace contextRef="other.inkml#c">1 2</trace>', "no context 'other.inkml#c'"),
        ('<context xml:id="c" contextRef="#c"/>', "in a circle"),
        ('<traceView xml:id="v" traceDataRef="#v"/>', "in a circle"),
        ('<trace id="a">1 2</trace><traceView traceDataRef="a" to="2"/>', "select no part"),
        (transform("<table/>", "table") + '<trace contextRef="#c">1 2</trace>', "no affine one"),
        (transform("<affine>1 0,x</affine>") + '<trace contextRef="#c">1 2</trace>', "no table"),
    ],
)
def test_what_cannot_be_read_is_named(body, cause, read):
    with pytest.raises(el.InputError, match=cause):
        read(body)
