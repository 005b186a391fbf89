"""Characterise a GPU, diagnose a kernel and time code, through the gpuprobe program.

Each function runs the command of its name with --json. Keyword options are that command's flags:
`max_operations=4` is `--max-operations 4`, a list repeats its flag, and commas join a tuple.
"""

from gpuprobe._commands import advise, compare, load, predict, run, time, trace
from gpuprobe._documents import Advice, Comparison, Document, Finding, Result, Results, Trace
from gpuprobe._errors import BadInput, Error, Failed, Inconclusive, NoGpu, RunError

__all__ = [
    "Advice",
    "BadInput",
    "Comparison",
    "Document",
    "Error",
    "Failed",
    "Finding",
    "Inconclusive",
    "NoGpu",
    "Result",
    "Results",
    "RunError",
    "Trace",
    "advise",
    "compare",
    "load",
    "predict",
    "run",
    "time",
    "trace",
]
