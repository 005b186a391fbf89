"""Runs the program, and turns Python values into its arguments."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from gpuprobe._errors import RunError, error_for

PROGRAM = Path(__file__).parent / "bin/gpuprobe"

Json: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = "str | float | os.PathLike[str] | Iterable[Value] | None"


def text_of(value: Value, is_nested: bool = False) -> str:
    """In the syntax of --set. Lists within a list are patterns of lanes."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range) and len(value) > 1 and value.step > 0 and not is_nested:
        return f"{value[0]}..{value[-1]}:{value.step}"
    if isinstance(value, str) or not isinstance(value, Iterable):
        return "null" if value is None else str(value)
    text = ",".join(text_of(item, is_nested=True) for item in value)
    return f"[{text}]" if is_nested or text.startswith("[") else text


def settings(values: Mapping[str, Value]) -> list[str]:
    return [f"--set={name}={text_of(one)}" for name, one in values.items() if one is not None]


def flags(options: Mapping[str, Value]) -> list[str]:
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                # After a bare "=", the program would take the next word for the value.
                words += [f"{flag}={text}"] if (text := text_of(value)) else [flag, ""]
    return words


def call(command: str, *arguments: str) -> Json:
    """What the command prints with --json. Its other output goes to `sys.stderr` as it comes."""
    line = [os.fspath(PROGRAM), command, "--json", *arguments]
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(
            line, stdout=printed, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
        ) as process:
            try:
                for said in process.stderr or ():
                    sys.stderr.write(said)
            except BaseException:
                process.terminate()
                raise
        printed.seek(0)
        try:
            document: Json = json.load(printed)
        except ValueError:
            code = process.returncode
            raise RunError(f"gpuprobe {command} ended with {code}, and no answer", code) from None
    if document["schema"] != "gpuprobe.error/1":
        return document
    code, error = document["exit_code"], document["error"]
    # A trace ends with its program's own exit code, which says nothing of gpuprobe.
    is_the_programs = error["message"].startswith(("the program exited", "the program was ended"))
    kind = RunError if is_the_programs else error_for(code)
    raise kind(error["message"], code, error["cause"])
