"""What the commands give: views of their JSON documents."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gpuprobe import _notebook
from gpuprobe._errors import BadInput, RunError, error_for
from gpuprobe._program import Json, PathLike, call

if TYPE_CHECKING:
    import pandas

AnyDocument = TypeVar("AnyDocument", bound="Document")
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 5}


@dataclass(frozen=True)
class Finding:
    """A sentence for people, with an id and values for scripts."""

    id: str
    text: str
    values: Json = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text


class Document(ABC):
    """What all answers have. `json` is the whole document, as --json prints it."""

    def __init__(self, document: Json) -> None:
        self.json = document

    @property
    @abstractmethod
    def rows(self) -> list[Json]: ...

    @property
    @abstractmethod
    def findings(self) -> list[Finding]: ...

    @property
    def exit_code(self) -> int:
        return int(self.json.get("exit_code", 0))

    @property
    def verdict(self) -> str:
        """One of "pass", "fail", "inconclusive" and "error"."""
        by_code = {code: word for word, code in EXIT_CODES.items()}
        return str(self.json.get("verdict") or by_code.get(self.exit_code, "error"))

    def check(self: AnyDocument) -> AnyDocument:
        """Raises the exception of its exit code, unless that is 0."""
        if self.exit_code != 0:
            reason = self.json.get("exit_reason", f"its verdict is {self.verdict}")
            raise error_for(self.exit_code)(reason, self.exit_code)
        return self

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows)

    def _title(self) -> str:
        return f"{type(self).__name__}: {self.verdict}"

    def __repr__(self) -> str:
        return "\n- ".join([self._title(), *map(str, self.findings)])

    def _repr_html_(self) -> str:
        return _notebook.summary(self._title(), self.findings) + _notebook.table(self.rows)


class Result(Document):
    """The table of one probe or of timed code."""

    @property
    def probe(self) -> str:
        return str(self.json["probe"])

    @property
    def rows(self) -> list[Json]:
        return list(self.json["rows"])

    @property
    def findings(self) -> list[Finding]:
        return [Finding(one["id"], one["text"], one["values"]) for one in self.json["findings"]]

    @property
    def verdict(self) -> str:
        """As for any document, or "predicted"."""
        stored = self.json.get("calibration", {"verdict": "predicted"})
        return str(self.json.get("verdict", stored["verdict"]))

    @property
    def exit_code(self) -> int:
        return int(self.json.get("exit_code", EXIT_CODES.get(self.verdict, 0)))

    def save(self, path: PathLike) -> Path:
        """Writes a result file, which every command reads. It replaces only another result."""
        file = Path(path).expanduser()
        if file.suffix != ".json":
            raise BadInput(f"{file}: a result's name ends in .json; to_pandas() gives CSV", 2)
        if file.exists():
            call("show", str(file.absolute()))  # which raises for anything else
        of_command = ("verdict", "exit_code", "exit_reason")
        stored = {key: value for key, value in self.json.items() if key not in of_command}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(stored) + "\n")
        return file

    def _title(self) -> str:
        return f"{self.probe}: {self.verdict}"

    def _repr_html_(self) -> str:
        return _notebook.summary(self._title(), self.findings) + _notebook.chart(self.save)


class Trace(Result):
    """A row for each memory instruction of a traced program."""

    def check(self) -> "Trace":
        if self.exit_code != EXIT_CODES.get(self.verdict):
            raise RunError(f"the traced program ended with {self.exit_code}", self.exit_code)
        return super().check()

    def _repr_html_(self) -> str:
        return _notebook.report(lambda folder: self.save(folder / "trace.json"))


def result_of(document: Json) -> Result:
    return Trace(document) if document["probe"] == "trace" else Result(document)


class Results(Document, Mapping[str, Result]):
    """The results of a suite or a folder, by their paths within it, without ".json"."""

    def __init__(self, document: Json, by_path: Mapping[str, Result]) -> None:
        super().__init__(document)
        files = {Path(path).absolute().with_suffix(""): one for path, one in by_path.items()}
        folder = os.path.commonpath([file.parent for file in files] or [Path("/")])
        self._results = {str(file.relative_to(folder)): one for file, one in files.items()}

    def __getitem__(self, name: str) -> Result:
        if name not in self._results:
            raise KeyError(f"{name!r} is none of {', '.join(self)}")
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def rows(self) -> list[Json]:
        return [{"result": name, **row} for name, one in self.items() for row in one.rows]

    @property
    def findings(self) -> list[Finding]:
        return [finding for one in self.values() for finding in one.findings]

    @property
    def exit_code(self) -> int:
        """That of the command, or else of the worst verdict that was stored."""
        codes = [super().exit_code, *(one.exit_code for one in self.values())]
        return codes[0] or min(filter(None, codes), default=0)

    def save(self, folder: PathLike) -> Path:
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        for name, one in self.items():
            one.save(folder / f"{name}.json")
        return folder

    def __repr__(self) -> str:
        return "\n- ".join([self._title(), *(f"{name}: {self[name].verdict}" for name in self)])

    def _repr_html_(self) -> str:
        return _notebook.report(self.save)


class Advice(Document):
    """A row for each candidate layout, the best first. For a trace, those of each array."""

    def _subjects(self) -> list[tuple[Json, Json]]:
        if "kernels" not in self.json:
            return [({}, self.json)]
        return [
            ({"kernel": kernel["name"], "array": array["name"] or array["number"]}, array)
            for kernel in self.json["kernels"]
            for array in kernel["arrays"]
        ]

    @property
    def rows(self) -> list[Json]:
        return [{**names, **row} for names, one in self._subjects() for row in one["candidates"]]

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding("advice", " ".join([*_lead(names), *one["summary"]]), names)
            for names, one in self._subjects()
        ]


def _lead(names: Json) -> list[str]:
    return [f"This is for {names['array']} in {names['kernel']}."] if names else []


class Comparison(Document):
    """A row for each compared column of each result. `cells` has the figures that differ."""

    def _columns(self) -> list[tuple[Json, Json]]:
        return [
            ({"result": one["name"], "column": column["name"]}, column)
            for one in self.json["results"]
            for column in one["columns"]
        ]

    @property
    def rows(self) -> list[Json]:
        return [
            {**names, "status": one["status"], **one["counts"]} for names, one in self._columns()
        ]

    @property
    def cells(self) -> list[Json]:
        return [{**names, **cell} for names, one in self._columns() for cell in one["cells"]]

    @property
    def findings(self) -> list[Finding]:
        found = [Finding("verdict", self.json["exit_reason"])]
        for one in self.json["results"]:
            for text in one["reasons"] + one["remarks"]:
                found.append(Finding("reason", f"{one['name']}: {text}", {"result": one["name"]}))
        return found + [Finding("note", text) for text in self.json["notes"]]
