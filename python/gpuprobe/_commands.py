"""A function for each command."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from gpuprobe._documents import Advice, Comparison, Result, Results, Trace, result_of
from gpuprobe._errors import BadInput
from gpuprobe._program import Json, PathLike, Value, call, flags, settings

Stored = PathLike | Result | Results


def _destination(out: PathLike | None) -> AbstractContextManager[PathLike]:
    return TemporaryDirectory() if out is None else nullcontext(os.path.expanduser(out))


def _operand(path: PathLike) -> str:
    """So that a file's name is never taken for a flag."""
    name = os.path.expanduser(path)
    return f"./{name}" if name.startswith("-") else name


def _path_of(source: Stored, scratch: Path) -> str:
    if isinstance(source, Results):
        return str(source.save(scratch))
    if isinstance(source, Result):
        return str(source.save(scratch / f"{source.probe}.json"))
    return _operand(source)


def _results(document: Json) -> Result | Results:
    if document["schema"] == "gpuprobe.result/1":
        return result_of(document)
    found = {}
    for entry in document["results"]:
        if "result" in entry:
            found[entry["path"]] = result_of(entry["result"])
        elif entry["path"] and entry["calibration"]:
            found[entry["path"]] = result_of(call("show", _operand(entry["path"])))
    return Results(document, found)


def _one(document: Json) -> Result:
    if document["schema"] != "gpuprobe.result/1":
        raise BadInput(f"this gives a {document['schema']}, where one result is expected", 2)
    return result_of(document)


def run(
    target: PathLike,
    /,
    *,
    out: PathLike | None = None,
    options: Mapping[str, Value] | None = None,
    **parameters: Value,
) -> Result | Results:
    """Measures a probe, a suite or a spec file: `run("shared_pad_effect", stride=range(1, 65))`.

    The keywords are the probe's parameters, and `options` the command's flags, such as
    `{"device": 1, "strict": True}`. Nothing stays on disk unless `out` is given.
    """
    with _destination(out) as place:
        chosen = flags({**(options or {}), "out": place})
        return _results(call("run", _operand(target), *settings(parameters), *chosen))


def predict(target: PathLike, /, **parameters: Value) -> Result:
    """Asks one probe's model, without a GPU."""
    return _one(call("predict", _operand(target), *settings(parameters)))


def time(
    *files: PathLike,
    macros: Mapping[str, Value] | None = None,
    out: PathLike | None = None,
    **options: Value,
) -> Result:
    """Times snippets, as in `time(cuda=["x = expf(x)", "x = __expf(x)"])`, or the kernel of a file.

    `macros` are swept: `time("transpose.cu", macros={"PAD": range(5)})`.
    """
    with _destination(out) as place:
        chosen = [*settings(macros or {}), *flags({**options, "out": place})]
        return _one(call("time", *map(_operand, files), *chosen))


def trace(
    command: PathLike | Sequence[PathLike], /, *, out: PathLike | None = None, **options: Value
) -> Trace:
    """Traces a program, or a list of a program and its arguments. No shell is involved."""
    words = [command] if isinstance(command, str | os.PathLike) else command
    with _destination(out) as place:
        program = [os.fspath(word) for word in words]
        return Trace(call("trace", *flags({**options, "out": place}), "--", *program))


def advise(subject: PathLike | Result | Json | None = None, /, **options: Value) -> Advice:
    """Finds cures for a trace, or a layout for a tile: its file, its dictionary, or the options."""
    with TemporaryDirectory() as folder:
        if isinstance(subject, dict):
            (tile := Path(folder, "tile.json")).write_text(json.dumps(subject))
            subject = tile
        operands = [] if subject is None else [_path_of(subject, Path(folder))]
        return Advice(call("advise", *operands, *flags(options)))


def load(path: PathLike, /) -> Result | Results:
    """Reads a stored result, or a folder of them, with the verdicts that they were stored with."""
    return _results(call("show", _operand(path)))


def compare(old: Stored, new: Stored, /, **options: Value) -> Comparison:
    """Judges `new` against `old`. A regression is a verdict, which `check()` raises."""
    with TemporaryDirectory() as folder:
        sides = [_path_of(old, Path(folder, "old")), _path_of(new, Path(folder, "new"))]
        return Comparison(call("compare", *sides, *flags(options)))
