"""Runs `historian` in the test's own process, which spares each call an interpreter's start."""

import gc
import io
import sys
from subprocess import CompletedProcess

import pytest

from historian.cli.main import main


def run_historian(arguments, cwd, input="", env=None):
    """Returns what `subprocess.run` would. Folder, environment and streams are shared: not for threads."""
    command = ["historian", *map(str, arguments)]
    stdin, stdout, stderr = _stream(input), _stream(), _stream(errors="backslashreplace")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cwd)
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        for name, value in {"argv": command, "stdin": stdin, "stdout": stdout, "stderr": stderr}.items():
            patch.setattr(sys, name, value)
        code = _exit_code()
    return CompletedProcess(command, code, _written(stdout), _written(stderr))


def _exit_code():
    """Closes the command's databases as its exit would, by collecting only the objects that it made."""
    gc.disable()
    try:
        return main()
    except SystemExit as stop:
        return stop.code
    finally:
        gc.collect(0)
        gc.enable()


def _stream(text="", errors="strict"):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", errors, write_through=True)


def _written(stream):
    return stream.buffer.getvalue().decode()
