import json
import sys
from pathlib import Path

import pytest

SETTINGS = ".claude/settings.local.json"
THEIRS = (
    '{\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},\n\t"model": "x"\n}'
)


def snapshot(project):
    private = (".git/historian", ".git/index", ".git/objects")
    files = (path for path in project.root.rglob("*") if path.is_file())
    names = {path.relative_to(project.root).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in names.items() if not name.startswith(private)}


def init(project, **options):
    return project.historian("init", "--client", "claude-code", **options)


def test_init_keeps_what_was_there_and_uninstall_puts_it_back_exactly(project):
    project.write(SETTINGS, THEIRS)
    before = snapshot(project)
    assert f"Updated {SETTINGS}" in init(project).stdout
    settings = json.loads(project.read(SETTINGS))
    assert settings["model"] == "x" and settings["hooks"]["Stop"][0]["hooks"][0]["command"] == "say done"
    assert project.git("status", "--porcelain") == ""

    wired = snapshot(project)
    assert "nothing changed" in init(project).stdout
    assert snapshot(project) == wired
    project.historian("uninstall")
    assert snapshot(project) == before


def test_settings_added_after_init_survive_uninstall(project):
    init(project)
    settings = json.loads(project.read(SETTINGS))
    settings["permissions"]["allow"].append("Bash(ls)")
    project.write(SETTINGS, json.dumps(settings))
    project.historian("uninstall")
    assert json.loads(project.read(SETTINGS)) == {"permissions": {"allow": ["Bash(ls)"]}}


def test_no_tracked_file_gets_a_path_of_this_machine(project):
    project.commit("Share settings", {SETTINGS: "{}\n", ".mcp.json": '{"mcpServers": {}}\n'})
    init(project)
    assert project.git("status", "--porcelain") == f" M {SETTINGS}"
    assert sys.prefix not in project.git("diff")
    state = Path.home() / ".claude.json"
    assert "historian" in json.loads(state.read_text())["projects"][str(project.root)]["mcpServers"]
    project.historian("uninstall")
    assert project.git("status", "--porcelain") == "" and not state.exists()


@pytest.mark.parametrize(
    ("text", "cause"), [('{\n  "a": 1,\n  oops\n}', "line 3"), ('{"hooks": []}', "`hooks`")]
)
def test_a_broken_settings_file_is_named_and_nothing_changes(project, text, cause):
    project.write(SETTINGS, text)
    before = snapshot(project)
    done = init(project, check=False)
    assert done.returncode == 1 and SETTINGS in done.stderr and cause in done.stderr
    assert snapshot(project) == before


def test_doctor_finds_lost_wiring_and_fixes_it(project):
    init(project)
    assert "Nothing is wrong" in project.historian("doctor").stdout
    project.write(SETTINGS, "{}")
    done = project.historian("doctor", check=False)
    assert done.returncode == 1 and SETTINGS in done.stdout
    assert "Nothing is wrong" in project.historian("doctor", "--fix").stdout


def test_a_new_worktree_is_wired_too(project, tmp_path):
    init(project)
    project.git("worktree", "add", "-q", str(tmp_path / "second"))
    assert (tmp_path / "second" / SETTINGS).read_text() == project.read(SETTINGS)
    project.historian("uninstall")
    assert not (tmp_path / "second/.claude").exists()
