"""Failures that a user can act on."""


class HistorianError(Exception):
    """An expected failure. Its message names the cause and is shown without a traceback."""


class FormatError(HistorianError):
    """Text that cannot be read, and the line where that shows."""

    def __init__(self, problem: str, line: int, path: str = "") -> None:
        super().__init__(f"{path}, line {line}: {problem}" if path else f"line {line}: {problem}")
        self.problem = problem
        self.line = line


def in_words(error: BaseException) -> str:
    """For people, to whom an error's number or class says nothing."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
