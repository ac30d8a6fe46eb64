"""The frame of a self-contained HTML page."""

from __future__ import annotations

from .. import __version__
from ..display._html import STYLE, text

_PAGE_STYLE = """
:root { color-scheme: light dark; --rule: rgba(128, 128, 128, .28); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 0 auto; padding: 2rem 1rem;
       color: #1f2937; background: #fff; print-color-adjust: exact; }
@media (prefers-color-scheme: dark) { body { color: #e5e7eb; background: #14181f; } }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .8rem; padding-top: 1rem;
     border-top: 1px solid var(--rule); }
h3 { font-size: 1rem; margin: 0; overflow-wrap: anywhere; }
pre { font-size: 13px; overflow-x: auto; }
summary { cursor: pointer; }
footer { margin-top: 2.5rem; }
.key span { padding: .1em .6em; margin-right: .4em; border-radius: 4px; font-size: .9em; }
.list { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.list th, .list td { padding: .2em 1.4em .2em 0; text-align: left; white-space: pre; }
.list th { font-weight: 600; border-bottom: 1px solid var(--rule); }
.list .number { text-align: right; }
.list .best { font-weight: 700; }
.columns { display: flex; flex-wrap: wrap; gap: 1rem 3rem; align-items: flex-start; }
.columns .list { font-size: 13px; }
.el .columns .heat td { border: 1px solid rgba(128, 128, 128, .12); min-width: 1.4em; }
.columns > * { max-width: 100%; }
.card { border: 1px solid var(--rule); border-radius: 8px; padding: .8rem 1rem; margin: .8rem 0;
        break-inside: avoid; }
.comparison { display: flex; gap: 1rem; align-items: center; margin-top: .5rem; }
.comparison > div { flex: 1; min-width: 0; }
.comparison svg { flex: none; width: 96px; height: 96px; }
.landmarks { display: flex; flex-wrap: wrap; gap: 0 .8rem; align-items: flex-start; }
.landmarks .card { margin: .4rem 0; padding: .5rem .8rem; overflow-wrap: anywhere; }
.landmarks svg { display: block; width: 72px; height: 72px; margin: .3rem 0; }
.landmarks pre { margin: .3rem 0; line-height: 1.2; }
.share { display: inline-block; height: .7em; margin: 0 .5em; background: #4387cd; }
.comparison polyline, .landmarks polyline { fill: none; stroke: #4387cd; stroke-width: 1.5;
                       vector-effect: non-scaling-stroke; stroke-linecap: round; }
.card .sides { max-height: 22rem; overflow-y: auto; }
.documents { border: 1px solid var(--rule); border-radius: 8px; overflow: clip; }
.documents header { display: grid; grid-template-columns: 1fr 1fr; position: sticky; top: 0;
                    background: Canvas; z-index: 1; border-bottom: 1px solid var(--rule); }
.documents h3 { padding: .5rem 1rem; }
"""

KEY = (
    '<p class="key"><span class="substitute">substituted</span>'
    '<span class="delete">deleted</span><span class="insert">inserted</span></p>'
)


def page(title: str, body: str) -> str:
    """Return a whole page, which has no scripts and is forbidden to load anything."""
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{text(title)}</title>
<style>{_PAGE_STYLE}{STYLE}</style>
</head>
<body class="el">
<h1>{text(title)}</h1>
{body}
<footer><p class="note">Made by editlearn {__version__}.</p></footer>
</body>
</html>
"""
