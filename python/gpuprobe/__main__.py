"""The `gpuprobe` command of a wheel, which becomes the program itself."""

import os
import signal
import sys

from gpuprobe._program import PROGRAM


def main() -> None:
    # Python ignores these, and a traced program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["gpuprobe", *sys.argv[1:]])


if __name__ == "__main__":
    main()
