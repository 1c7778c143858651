"""Reads the shell lines that an agent runs: which commands are in one, and what the well-known ones do.

Nothing is expanded or run. Any text is accepted, since a line may have been cut short.
"""

import io
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

MAX_LINE = 20_000  # characters read, not counting here-documents

_MOST_NESTED = 3
_PUNCTUATION = "();<>|&\n"
_OPERATOR = re.compile(r"&?[<>]+[&|]?|.", re.S)
# shlex knows no here-documents, and an apostrophe in one would open a quotation.
_HERE_DOCUMENT = re.compile(
    r"""<<(?<!<<<)-?[ \t]*+(?P<quote>['"])?\\?(?P<name>[A-Za-z_]\w*+)"""
    # After a bare name only a redirection or a pipe may follow, so that `x << y + 1` is left alone.
    r"(?(quote)(?P=quote)|(?=[ \t]*+(?:\d?[>|&]|\r?$)))(?P<rest>.*+)\n?"
    r"""(?P<body>(?s:.*?))(?:^[ \t]*+(?P=name)(?![^\r\n)'"])|\Z)""",
    re.M,
)
_BEFORE_PROGRAM = re.compile(r"\w+=.*|[{!]|if|then|else|do|env|command|time", re.S)
_PRINTS_ITS_ARGUMENTS = ("echo", "printf", "grep", "rg")
_DOES_NOTHING = frozenset(["--dry-run", "--help", "-h"])
_BRANCH_OR_FILE = re.compile(r"[\w./][\w./:+@-]*")
_PACKAGE_MANAGER = (
    r"pip[\d.]*|pipx|uv|poetry|pdm|pipenv|conda|mamba|micromamba|npm|pnpm|yarn|bun|deno|cargo|go|gem|bundle"
    r"|composer|dotnet|nuget|paket|brew|apt|apt-get|apk|dnf|yum|pub|expo"
)
_INSTALLS = ("install", "add", "i", "get", "require")
_UNINSTALLS = ("uninstall", "remove", "rm", "un", "del", "purge")
_TAKES_A_VALUE = re.compile(
    r"-[rceit]|--(?:group|filter|index-url|features|python|target|prefix|package|project|source|workspace)"
)
# `go get MODULE@none` removes it, and .NET's commands name a project and the word `package`.
_NO_PACKAGE = re.compile(r"@none$|^package$|\.\w\wproj$")


class Command(NamedTuple):
    """A simple command, without the assignments and keywords that stand before its program."""

    words: tuple[str, ...]  # unquoted; never empty
    redirections: tuple[tuple[str, str], ...] = ()  # such as (">>", "notes.txt")
    here_document: str = ""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]

    @property
    def outputs(self) -> list[str]:
        """The files that its output is redirected to."""
        return [target for operator, target in self.redirections if operator in (">", ">>", ">|", "&>")]

    def arguments_of(self, program: str) -> Sequence[str]:
        """The words after a program that matches this pattern, also behind `sudo`, `xargs` or `python -m`."""
        if self.program in _PRINTS_ITS_ARGUMENTS:
            return ()
        is_program = re.compile(rf"(?:\S*/)?(?:{program})").fullmatch
        return next((self.words[at + 1 :] for at, word in enumerate(self.words) if is_program(word)), ())


class PullRequest(NamedTuple):
    """What a `gh pr create` names. Each is empty if it is left to gh."""

    base: str
    head: str
    body_file: str


@lru_cache(maxsize=512)  # several rules read each line, at its hook and again at the end of the turn
def commands(line: str) -> tuple[Command, ...]:
    """The simple commands of a line in order, including those of a script that is given to `bash -c`."""
    return tuple(_unwrapped(line, _MOST_NESTED))


def _unwrapped(line: str, depth: int) -> Iterator[Command]:
    for command in _simple_commands(line):
        script = _script(command.arguments_of("sh|bash|zsh|dash")) if depth else ""
        yield from _unwrapped(script, depth - 1) if script else [command]


def line_of(words: Sequence[str]) -> str:
    """The line for a command that a client gives as a list, such as ["bash", "-lc", "make test"]."""
    is_shell = bool(words) and words[0].endswith("sh")
    return (is_shell and _script(words[1:])) or shlex.join(words)


def operands(arguments: Sequence[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def subcommand(command: Command, program: str) -> Sequence[str]:
    """The arguments of `git` or `gh` from the subcommand on. Empty if the command is another."""
    arguments = command.words[1:] if command.program == program else ()
    for at, (before, word) in enumerate(pairwise(["", *arguments])):
        if not word.startswith("-") and before not in ("-C", "-c", "-R", "--repo"):
            return arguments[at:]
    return ()


def makes_commit(line: str) -> bool:
    return "commit" in line and any(_runs(each, "git", "commit") for each in commands(line))


def opens_pull_request(line: str) -> PullRequest | None:
    for each in commands(line) if "gh" in line else ():
        if _runs(each, "gh", "pr", "create") or _runs(each, "gh", "pr", "new"):
            options = ("--base", "-B"), ("--head", "-H"), ("--body-file", "-F")
            return PullRequest(*(_branch_or_file(each, names) for names in options))
    return None


def installed(command: Command) -> list[str]:
    """The packages that a command installs, without their versions."""
    artifacts = (re.match(r"-Dartifact=([\w.-]+:[\w.-]+)", word) for word in command.arguments_of("mvnw?"))
    return _packages(command, _INSTALLS) or [found[1] for found in artifacts if found]


def uninstalled(command: Command) -> list[str]:
    return _packages(command, _UNINSTALLS)


def _runs(command: Command, program: str, *verbs: str) -> bool:
    return subcommand(command, program)[: len(verbs)] == verbs and _DOES_NOTHING.isdisjoint(command.words)


def _branch_or_file(command: Command, options: Sequence[str]) -> str:
    for word, following in pairwise([*command.words, ""]):
        option, equals, attached = word.partition("=")
        value = attached if equals else following
        if option in options and _BRANCH_OR_FILE.fullmatch(value):
            return value
    return ""


def _packages(command: Command, verbs: Sequence[str]) -> list[str]:
    arguments = command.arguments_of(_PACKAGE_MANAGER)
    for at, (before, word) in enumerate(pairwise(["", *arguments])):
        if word in verbs and _DOES_NOTHING.isdisjoint(arguments):
            names = (name for flag, name in pairwise(arguments[at:]) if not _TAKES_A_VALUE.fullmatch(flag))
            wanted = (name for name in names if re.match(r"[@A-Za-z]", name) and not _NO_PACKAGE.search(name))
            return [re.split(r"(?<=.)[@=<>~!\[]", name)[0] for name in wanted]
        # Before the verb may stand options, their values, and a second manager as in `uv pip install`.
        takes_value = before.startswith("-") or before == "workspace"
        is_option = word.startswith("-") or (takes_value and word not in _INSTALLS + _UNINSTALLS)
        if not (is_option or re.fullmatch(f"{_PACKAGE_MANAGER}|package|global|workspace", word)):
            break
    return []


def _script(arguments: Sequence[str]) -> str:
    """What follows `-c`, also among other options, as in `bash -eo pipefail -lc SCRIPT`."""
    for before, word in pairwise(["", *arguments]):
        if re.fullmatch(r"-[a-z]*c[a-z]*", before):
            return word
        if not (word.startswith("-") or re.fullmatch(r"-[a-z]*o", before)):
            break
    return ""


def _simple_commands(line: str) -> Iterator[Command]:
    bodies: dict[str, str] = {}

    def set_aside(document: re.Match[str]) -> str:
        name = f"{document['name']}.{len(bodies)}"
        bodies[name] = document["body"]
        return f"<<{name}{document['rest']}\n"

    words: list[str] = []
    redirections: list[tuple[str, str]] = []
    pending = ""  # a redirection's operator, until its target comes
    for token, is_operator in _tokens(_HERE_DOCUMENT.sub(set_aside, line)[:MAX_LINE].replace("\\\n", " ")):
        if not is_operator and pending:
            redirections.append((pending, token))
        elif not is_operator:
            words.append(token)
        pending = token if is_operator and ("<" in token or ">" in token) else ""
        if is_operator and not pending:
            if named := tuple(dropwhile(_BEFORE_PROGRAM.fullmatch, words)):
                body = "".join(bodies.get(target, "") for _, target in redirections)
                yield Command(named, tuple(redirections), body)
            words, redirections = [], []


def _tokens(text: str) -> Iterator[tuple[str, bool]]:
    """Each word or operator, and whether it is an operator. The last is always a line break."""
    text += "\n "
    stream = io.StringIO(text)
    lexer = shlex.shlex(stream, posix=True, punctuation_chars=_PUNCTUATION)
    # shlex would also start a comment within a word, and drop the line break that ends it.
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        for token in lexer:
            # shlex does not say whether `;` or `#` was quoted, so look at the text. It reads one ahead.
            end = stream.tell() - 1
            is_bare = text.endswith(token, 0, end) and not text.endswith(f"\\{token}", 0, end)
            if is_bare and token.startswith("#"):
                stream.seek(max(text.find("\n", end), end + 1))
            elif is_bare and token and not token.strip(_PUNCTUATION):
                yield from ((operator, True) for operator in _OPERATOR.findall(token))
            elif not (token.isdigit() and text[end] in "<>"):  # the 2 of `2>&1` is no argument
                yield token, False
    except ValueError:  # a quotation that is never closed
        yield lexer.token, False
    yield "\n", True
