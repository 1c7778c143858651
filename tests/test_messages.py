"""Messages are for people, so they hold no name of a class and no error number."""

import ast
from pathlib import Path

from historian.sidecar import fallback

PACKAGE = Path(__file__).parents[1] / "historian"


def test_no_message_is_built_from_the_name_of_an_errors_class():
    files = [file for folder in (".", "agents", "protocols") for file in (PACKAGE / folder).glob("**/*.py")]
    values = (
        (file.name, ast.unparse(node.value))
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.FormattedValue)
    )
    assert [each for each in values if "__name__" in each[1] or "__class__" in each[1]] == []


def test_a_hook_that_runs_out_of_time_says_so_in_words(project, monkeypatch, capsys):
    monkeypatch.setattr(fallback, "_git_hook", fallback._out_of_time)
    monkeypatch.setattr(fallback.signal, "signal", lambda *_: None)
    request = type("Request", (), {"root": project.root, "arguments": ["git", "pre-commit"]})
    monkeypatch.setattr(fallback.HookRequest, "decode", lambda _: request)
    fallback.finish_alone([])
    for said in (capsys.readouterr().err, project.historian("status").stdout):
        assert "it took too long" in said
        assert "OutOfTime" not in said


def test_a_file_that_cannot_be_written_is_named_without_an_error_number(project):
    said = project.historian("export", "json", "--to", "README.md/a/b.json", check=False).stderr
    assert "README.md" in said
    assert "Errno" not in said
