"""`init`, `uninstall` and `doctor`, for each client."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.install import settings_files
from historian.protocols.errors import HistorianError
from tests.clients.payloads import STAND_INS, Cursor, Gemini
from tests.support.wired import files_under

THEIR_HOOK = '{"hooks": {"%s": [{"hooks": [{"type": "command", "command": "say done"}]}]}}'
THEIR_SERVER = '{\r\n\t"mcpServers": {"db": {"command": "db"}}\r\n}'
THEIRS = {
    "claude-code": {".claude/settings.local.json": THEIR_HOOK % "Stop", ".mcp.json": THEIR_SERVER},
    "codex": {
        ".codex/hooks.json": THEIR_HOOK % "Stop",
        ".codex/config.toml": '# Ours\n[mcp_servers.db]\ncommand = "db"',
    },
    "gemini": {".gemini/settings.json": f"// Ours\n{THEIR_HOOK % 'AfterAgent'} /* the end */\n"},
    "opencode": {".opencode/plugins/theirs.js": "export {}\n"},
    "cursor": {
        ".cursor/hooks.json": '\ufeff{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}',
        ".cursor/mcp.json": THEIR_SERVER,
    },
    "copilot": {".github/hooks/theirs.json": "{}", ".github/mcp.json": THEIR_SERVER},
}
EVERY_FILE = {path: text for files in THEIRS.values() for path, text in files.items()}
ALL = [f"--client={name}" for name in THEIRS]

every_client = pytest.mark.parametrize("client", STAND_INS, ids=lambda c: c.name)


@pytest.fixture(autouse=True)
def no_client_installed(monkeypatch, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in ("git", "sh", "cat"):
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))
    for name in ("CODEX_HOME", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT", "COPILOT_CLI"):
        monkeypatch.delenv(name, raising=False)
    return folder


@every_client
def test_init_adds_doctor_repairs_and_uninstall_restores_every_byte(project, client):
    for path, text in THEIRS[client.name].items():
        project.write(path, text)
    before = files_under(project.root)
    assert client.settings in project.historian("init", "--client", client.name).stdout
    for path, text in THEIRS[client.name].items():
        assert all(
            kept in project.read(path) for kept in ("say done", '"db"', "Ours", "the end") if kept in text
        )
    wired = (project.root / client.settings).read_bytes()
    assert "nothing changed" in project.historian("init").stdout
    assert (project.root / client.settings).read_bytes() == wired

    (project.root / client.settings).unlink()
    done = project.historian("doctor", check=False)
    assert done.returncode == 1 and f"{client.name} is not wired" in done.stdout
    assert "Nothing is wrong" in project.historian("doctor", "--fix").stdout
    (project.root / client.settings).write_bytes(wired)
    project.historian("uninstall")
    assert files_under(project.root) == before


def test_all_clients_at_once_leave_git_status_empty_and_go_one_by_one(project):
    before = files_under(project.root)
    project.historian("init", *ALL)
    assert project.git("status", "--porcelain") == ""
    project.historian("uninstall", "--client=cursor")
    assert [each.name for each in STAND_INS if not (project.root / each.settings).exists()] == ["cursor"]
    assert "Nothing is wrong" in project.historian("doctor").stdout
    project.historian("uninstall")
    assert files_under(project.root) == before


def test_tracked_settings_get_no_path_of_this_machine(project):
    project.commit("Share settings", EVERY_FILE)
    project.historian("init", *ALL)
    assert "historian hook cursor" in project.git("diff") and sys.prefix not in project.git("diff")
    assert "which is not on PATH" in project.historian("doctor").stdout
    project.historian("uninstall")
    assert project.git("status", "--porcelain") == ""


def test_init_finds_the_clients_in_use(project, no_client_installed):
    assert "No coding agent was found" in project.historian("init").stdout
    project.historian("uninstall")
    (no_client_installed / "opencode").symlink_to(shutil.which("sh"))
    (Path.home() / ".codex").mkdir()
    project.write(".cursorrules", "")
    assert "Wired for codex, opencode, cursor." in project.historian("init").stdout


def test_codex_hooks_that_await_approval_are_a_problem_once_codex_is_used_here(project):
    """test_real_clients approves them in Codex itself, and sees the problem go."""
    assert "until you approve them" in project.historian("init", "--client=codex").stdout
    assert "Note: Codex skips" in project.historian("doctor").stdout
    config = Path.home() / ".codex/config.toml"
    config.parent.mkdir()
    stale = f'[hooks.state."{project.root}/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "sha256:0"\n'
    config.write_text(text := f'[projects."{project.root}"]\ntrust_level = "trusted"\n{stale}')
    done = project.historian("doctor", "--fix", check=False)
    assert done.returncode == 1 and "Problem: Codex skips" in done.stdout and "/hooks" in done.stdout
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("client", "path", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // for now'),
    ],
)
def test_doctor_sees_that_the_user_turned_hooks_off(project, client, path, text):
    (Path.home() / path).parent.mkdir()
    (Path.home() / path).write_text(text)
    project.historian("init", "--client", client)
    done = project.historian("doctor", check=False)
    assert done.returncode == 1 and "hooks are turned off" in done.stdout


def test_a_comment_written_after_init_survives_uninstall(project):
    project.historian("init", "--client=gemini")
    project.write(Gemini.settings, "// Mine\n" + project.read(Gemini.settings))
    project.historian("uninstall")
    assert project.read(Gemini.settings) == "// Mine\n{}\n"


def test_a_hook_added_after_init_keeps_the_version_that_it_needs(project):
    project.historian("init", "--client=cursor")
    settings, theirs = json.loads(project.read(Cursor.settings)), {"command": "say done"}
    settings["hooks"]["stop"].append(theirs)
    project.write(Cursor.settings, json.dumps(settings))
    project.historian("uninstall")
    assert json.loads(project.read(Cursor.settings)) == {"version": 1, "hooks": {"stop": [theirs]}}


def test_comments_are_refused_where_the_client_would_pass_over_the_file(project):
    project.write(".claude/settings.local.json", "{\n// Mine\n}")
    done = project.historian("init", *ALL, check=False)
    assert done.returncode == 1 and "line 2" in done.stderr and not (project.root / ".codex").exists()


def test_a_rewrite_touches_only_what_changed():
    text = '{\n    "a": [1.50, "//x"], // why\n    "b": {}\n}\n'
    grown = settings_files.rewritten(text, {"a": [1.5, "//x"], "b": {}, "c": [1]})
    assert grown == '{\n    "a": [1.50, "//x"], // why\n    "b": {},\n    "c": [\n        1\n    ]\n}\n'
    assert settings_files.rewritten(grown, {"a": [1.5, "//x"], "b": {}}) == text


KEYS = st.sampled_from(["a", "b", "//", '"', "é"])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, max_size=3)


@given(DOCUMENTS, DOCUMENTS, st.randoms(use_true_random=False))
def test_a_rewrite_says_the_new_value_however_the_text_was_laid_out(old, new, random):
    gaps = ["", " ", "\n\t", '// "a", {\n', "/* ], */", "\r\n"]
    pieces = json.dumps(old, indent=0, separators=("\n,", "\n:\n")).split("\n")
    text = "".join(random.choice(gaps) + piece for piece in pieces)
    assert settings_files.parse(settings_files.rewritten(text, new).encode(), "file") == new
    grown = settings_files.rewritten(text, old | {"more": new})
    assert settings_files.comments_in(grown) == settings_files.comments_in(text)


TABLE = '[mcp_servers.historian]\ncommand = "historian"\n'


@pytest.mark.parametrize("theirs", [b"", b"a = 1", b"a = 1\n\n", b"\xef\xbb\xbfa = 1\r\n", b"# only this"])
def test_a_toml_table_comes_and_goes_without_a_trace(theirs):
    wired = settings_files.with_table(theirs, TABLE, "file")
    assert b"[mcp_servers.historian]" in wired and settings_files.with_table(wired, TABLE, "file") == wired
    assert settings_files.without_table(wired) == theirs


def test_toml_that_cannot_take_the_table_is_refused_with_the_cause():
    with pytest.raises(HistorianError, match="cannot be added"):
        settings_files.with_table(b'mcp_servers = { db = { command = "db" } }', TABLE, "file")
