import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.agents.rules.undoing import changes_files
from historian.protocols.text import shell
from historian.protocols.text.shell import Command, commands
from historian.protocols.turns import ToolCall


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 'b c' && d|e;(f)\ng &", [["a", "b c"], ["d"], ["e"], ["f"], ["g"]]),
        ("a ';' \\; \"|\" '' '#1' b#c", [["a", ";", ";", "|", "", "#1", "b#c"]]),
        ("# it's a note\na # so's this\n#\nb", [["a"], ["b"]]),
        ("if X=1 a \\\n b; then time c; fi", [["a", "b"], ["c"], ["fi"]]),
        ("wsl -e bash -lc 'a; b'", [["a"], ["b"]]),
        ("a 'cut sho", [["a", "cut sho\n "]]),
        ("python -c 'x << y'\nb", [["python", "-c", "x << y"], ["b"]]),
        ("", []),
    ],
)
def test_a_line_is_split_into_commands_and_words(line, expected):
    assert [list(each.words) for each in commands(line)] == expected


def test_redirections_are_not_arguments():
    (command,) = commands("head -n 2 <in >>out 2>&1")
    assert command == Command(("head", "-n", "2"), (("<", "in"), (">>", "out"), (">&", "1")))
    assert command.outputs == ["out"]


def test_a_here_document_belongs_to_its_command():
    first, second, third = commands("cat <<'E' > a.py\ndon't; rm x\nE\ncat > b.py <<-E\n\tE2\n\tE\nls")
    assert (first.outputs, first.here_document) == (["a.py"], "don't; rm x\n")
    assert (second.outputs, second.here_document) == (["b.py"], "\tE2\n")
    assert third == Command(("ls",))


@pytest.mark.parametrize(
    ("line", "installed", "uninstalled"),
    [
        ("python -m pip install -r dev.txt 'redis>=5' 2>&1", ["redis"], []),
        ("uv pip install celery[sqs]", ["celery"], []),
        ("pnpm --filter web add -D @scope/name@2", ["@scope/name"], []),
        ("sudo apt-get -y remove redis", [], ["redis"]),
        ("npm -g uninstall install", [], ["install"]),
        ("npm run add redis", [], []),
        ("pip install --dry-run redis", [], []),
        ("echo pip install redis", [], []),
    ],
)
def test_packages_are_named_without_their_versions(line, installed, uninstalled):
    (command,) = commands(line)
    assert (shell.installed(command), shell.uninstalled(command)) == (installed, uninstalled)


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("find . -name '*.py' | xargs sed -i s/a/b/", True),
        ("git -C api checkout HEAD -- app.py", True),
        ("ssh server \"cat > app.conf <<'E'\nx\nE\"", True),
        ("cat > /tmp/later.sh <<E\nsed -i s/a/b/ app.py\nE", False),
        ("git commit -m 'Explain git revert and sed -i'", False),
    ],
)
def test_a_command_changes_files_only_if_it_is_run(line, changes):
    assert changes_files(ToolCall(kind="shell", command=line)) is changes


@given(st.lists(st.text(st.sampled_from("ab ;|&<>()#'\"$"))))
def test_quoted_words_are_read_back(words):
    assert commands(shlex.join(["run", *words])) == (Command(("run", *words)),)


@given(st.lists(st.sampled_from([*" \n'\"\\#;&<>()2", "<<E", "E", "sh -c ", "pip add "]) | st.text()))
def test_any_text_is_read(pieces):
    for command in commands("".join(pieces)):
        assert command.words
        shell.installed(command)
