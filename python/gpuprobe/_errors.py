"""The program's exit codes, as exceptions."""


class Error(Exception):
    """The command did not end with 0. `cause` is the id of an error, such as "no_driver"."""

    def __init__(self, message: str, exit_code: int = 1, cause: str | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.cause = cause


class Failed(Error):
    """Exit code 1: a check failed, or a comparison found a regression."""


class BadInput(Error, ValueError):
    """Exit code 2: a bad argument or file, or code that does not compile."""


class NoGpu(Error):
    """Exit code 3: there is no usable GPU, or one of NVIDIA's libraries is missing."""


class RunError(Error):
    """Exit code 4: a CUDA error, a time-out or a failed write. Also a traced program that fails."""


class Inconclusive(Error):
    """Exit code 5: the GPU was too disturbed to judge, or there was nothing to judge."""


def error_for(exit_code: int) -> type[Error]:
    return {1: Failed, 2: BadInput, 3: NoGpu, 5: Inconclusive}.get(exit_code, RunError)
