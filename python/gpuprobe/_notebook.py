"""HTML for a notebook. The program draws the charts and the pages."""

import base64
import subprocess
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from gpuprobe._program import PROGRAM, Json, call

MOST_ROWS = 40


def summary(title: str, findings: Iterable[object]) -> str:
    items = "".join(f"<li>{escape(str(one))}</li>" for one in findings)
    return f"<p><b>{escape(title)}</b></p><ul>{items}</ul>"


def table(rows: list[Json]) -> str:
    """The first rows, without the cells that are lists, objects or several lines."""

    def is_plain(value: object) -> bool:
        return not isinstance(value, list | dict) and "\n" not in str(value)

    def line(tag: str, cells: Iterable[object]) -> str:
        texts = ("" if one is None else escape(str(one)) for one in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    shown = rows[:MOST_ROWS]
    names = [name for name in (shown or [{}])[0] if all(is_plain(row.get(name)) for row in shown)]
    body = "".join(line("td", map(row.get, names)) for row in shown)
    more = f"<p>These are {len(shown)} of {len(rows)} rows.</p>" if len(rows) > MOST_ROWS else ""
    return f"<table>{line('th', names)}{body}</table>{more}"


def chart(save: Callable[[Path], Path]) -> str:
    """A result's first chart, if it has one."""
    with TemporaryDirectory() as folder:
        line = [PROGRAM, "show", save(Path(folder, "result.json")), "--format", "svg"]
        drawing = subprocess.run(list(map(str, line)), capture_output=True, check=False).stdout
    source = "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()
    return f'<img alt="The result\'s chart" src="{source}">' if drawing else ""


def report(save: Callable[[Path], Path]) -> str:
    with TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        call("report", str(save(Path(folder, "results"))), f"--out={page}")
        # Without a base, the page's links would lead to the notebook's own address.
        html = page.read_text("utf-8").replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width:100%;height:45rem;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(html)}"></iframe>'
