"""The real husky, lefthook, pre-commit, git-lfs and commitlint, from the npm prefix TEST_TOOLS or PATH."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest

from historian.install import git as wiring

pytestmark = pytest.mark.slow

# Passes only if the log is not staged yet, as a Markdown linter would, and unless told to refuse.
LINT = "test ! -e .git/refuse && ! git diff --cached --name-only | grep -qi decisions"
MANAGERS = {
    "husky": ({".husky/pre-commit": "sh lint.sh\n"}, []),
    "lefthook": (
        {"lefthook.yml": "pre-commit:\n  commands:\n    lint:\n      run: sh lint.sh\n"},
        ["install"],
    ),
    "pre-commit": (
        {
            ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n"
            "  - {id: lint, name: lint, entry: sh lint.sh, language: system, always_run: true}\n"
        },
        ["install"],
    ),
}


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch):
    folders = [
        Path(os.environ.get("TEST_TOOLS", ""), "node_modules/.bin").absolute(),
        Path(sys.prefix, "bin"),
    ]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    monkeypatch.delenv("CI", raising=False)


def need(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is neither in $TEST_TOOLS/node_modules/.bin nor on PATH")


@pytest.mark.parametrize("order", ["manager, historian", "historian, manager", "manager, historian, manager"])
@pytest.mark.parametrize("manager", MANAGERS)
def test_both_run_whichever_came_first(plain, server, manager, order):
    need(manager)
    files, arguments = MANAGERS[manager]
    plain.commit("Lint", {**files, "lint.sh": LINT})
    for step in order.split(", "):
        plain.wire(server) if step == "historian" else plain.run(manager, *arguments)
    plain.decide("tokens")
    plain.check(["tokens"])
    assert plain.listed() == ["tokens"] and wiring.diagnose(*plain.parts()) == []
    plain.write(".git/refuse", "")
    plain.stage("a.py")
    assert plain.run("git", "commit", "-m", "Refused", check=False).returncode
    wiring.uninstall(plain.workspace().repository)
    assert plain.run("git", "commit", "-m", "Refused", check=False).returncode
    (plain.root / ".git/refuse").unlink()
    plain.git("commit", "-m", "Allowed")
    assert plain.status() == []


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_can_be_installed_again_and_again(repo, manager):
    need(manager)
    files, arguments = MANAGERS[manager]
    repo.commit("Lint", {**files, "lint.sh": "echo ran >> .git/linted"})
    for _ in range(4):
        repo.run(manager, *arguments)
        repo.refresh()
    repo.decide("tokens")
    assert repo.listed() == ["tokens"] and repo.read(".git/linted") == "ran\n"


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_installed_between_the_record_and_the_commit_loses_nothing(repo, manager):
    need(manager)
    files, arguments = MANAGERS[manager]
    repo.commit("Lint", {**files, "lint.sh": "true"})
    repo.record("tokens")
    repo.run(manager, *arguments)
    repo.stage("a.py")
    repo.git("commit", "-m", "Change")
    repo.decide("other")
    repo.check(["other", "tokens"])


REMOVALS = {
    "husky": "git config --unset-all core.hooksPath; rm -rf .husky",
    "lefthook": "lefthook uninstall; rm lefthook.yml",
    "pre-commit": "pre-commit uninstall; rm .pre-commit-config.yaml",
    "a folder": "git config --unset-all core.hooksPath; rm -rf .githooks",
}


def set_up(repo, manager):
    if manager == "a folder":
        repo.hook(".githooks/pre-commit", "sh lint.sh")
        repo.git("config", "core.hooksPath", ".githooks")
        return
    need(manager)
    files, arguments = MANAGERS[manager]
    for path, text in files.items():
        repo.write(path, text)
    repo.git("add", *files)
    repo.run(manager, *arguments)


def runs_of_the_check(repo, title):
    repo.write(".git/linted", "")
    repo.git("add", "-A")
    repo.decide(title)
    assert repo.listed() == [title]
    return repo.read(".git/linted").count("ran")


@pytest.mark.parametrize("commit_between", [False, True])
@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(REMOVALS, 2)))
def test_swapping_managers_switches_no_check_off_and_leaves_none_behind(
    plain, server, old, new, commit_between
):
    plain.commit("Lint", {"lint.sh": "echo ran >> .git/linted"})
    set_up(plain, old)
    assert runs_of_the_check(plain.wire(server), "old") == 1
    plain.run("sh", "-c", REMOVALS[old])
    if commit_between:
        assert runs_of_the_check(plain, "between") == 0
    set_up(plain, new)
    assert runs_of_the_check(plain, "new") == 1 and wiring.diagnose(*plain.parts()) == []


@pytest.mark.parametrize("unset_first", [True, False])
def test_a_hook_installed_where_git_was_pointed_by_historian_keeps_running(plain, server, unset_first):
    plain.commit("Lint", {"lint.sh": "echo ran >> .git/linted"})
    plain.hook(".githooks/post-merge", "true")
    plain.git("config", "core.hooksPath", ".githooks")
    plain.wire(server)
    if unset_first:
        plain.git("config", "--unset", "core.hooksPath")
    plain.hook(f"{plain.git('rev-parse', '--git-path', 'hooks')}/pre-commit", "sh lint.sh")
    assert runs_of_the_check(plain, "first") == runs_of_the_check(plain, "second") == 1
    wiring.uninstall(plain.workspace().repository)
    plain.commit("Without", {"a": "a"})
    assert plain.read(".git/linted") == "ran\n" * 2


@pytest.mark.parametrize("order", ["lfs, historian, lfs", "historian, lfs, lfs"])
@pytest.mark.parametrize("hooks_path", [False, True])
def test_git_lfs_installs_and_uploads_in_any_order(plain, server, order, hooks_path):
    need("git-lfs")
    if hooks_path:
        plain.git("config", "core.hooksPath", ".githooks")
    for step in order.split(", "):
        plain.wire(server) if step == "historian" else plain.git("lfs", "install")
        plain.refresh()
    plain.git("lfs", "track", "*.bin")
    plain.git("add", "-A")
    plain.stage("big.bin")
    plain.decide("tokens")
    assert plain.shown() == [] and wiring.diagnose(*plain.parts()) == []
    plain.record("late")
    plain.git("init", "-q", "--bare", "../hub.git")
    plain.git("remote", "add", "origin", f"file://{plain.root.parent}/hub.git")
    assert "AUTH-002" in plain.run("git", "push", "origin", "main").stderr and server.said.pop()
    assert any(path.is_file() for path in (plain.root.parent / "hub.git/lfs/objects").rglob("*"))


@pytest.mark.parametrize("hook", ["husky", "python"])
def test_git_lfs_and_the_hook_that_it_was_forced_over_both_run_after_uninstall(plain, server, hook):
    need("git-lfs")
    if hook == "husky":
        need("husky")
        plain.commit("Check", {".husky/pre-push": "cat >.git/pushed\n"})
        plain.run("husky")
    else:
        script = f"#!{sys.executable}\nimport sys\nopen('.git/pushed', 'w').write(sys.stdin.read())\n"
        plain.write(".githooks/pre-push", script)
        (plain.root / ".githooks/pre-push").chmod(0o755)
        plain.git("config", "core.hooksPath", ".githooks")
    plain.wire(server).git("lfs", "install", "--force")
    plain.refresh()
    wiring.uninstall(plain.workspace().repository)
    plain.git("lfs", "track", "*.bin")
    plain.commit("Large", {"big.bin": "large"})
    plain.git("init", "-q", "--bare", "../hub.git")
    plain.git("remote", "add", "origin", f"file://{plain.root.parent}/hub.git")
    plain.git("push", "origin", "main")
    assert any(path.is_file() for path in (plain.root.parent / "hub.git/lfs/objects").rglob("*"))
    assert plain.read(".git/pushed").startswith("refs/heads/main ")


def test_pre_commit_can_be_installed_for_pushes(repo):
    need("pre-commit")
    config = MANAGERS["pre-commit"][0][".pre-commit-config.yaml"] + "default_stages: [pre-push]\n"
    repo.commit("Lint", {".pre-commit-config.yaml": config, "lint.sh": "echo ran >> .git/linted"})
    repo.run("pre-commit", "install", "-t", "pre-push")
    repo.git("push", ".", "main:other")
    assert repo.read(".git/linted") == "ran\n"


def test_pre_commit_keeps_running_a_hook_older_than_both(plain, server):
    need("pre-commit")
    plain.commit("Lint", {**MANAGERS["pre-commit"][0], "lint.sh": "true"})
    plain.hook(".git/hooks/pre-commit", "echo ran >> .git/oldest")
    plain.run("pre-commit", "install")
    plain.wire(server).decide("first")
    plain.run("pre-commit", "install")
    plain.commit("Unmended", {"a": "a"})
    plain.decide("second")
    assert plain.read(".git/oldest") == "ran\n" * 3


def test_the_message_passes_a_conventional_commits_linter(plain, server):
    need("commitlint")
    prefix = Path(shutil.which("commitlint")).parents[2]
    lint = f"commitlint --strict --cwd '{prefix}' -x @commitlint/config-conventional"
    plain.hook(".git/hooks/commit-msg", f'{lint} < "$1"')
    plain.wire(server).record("A long title " * 15, why="A long reason. BREAKING CHANGE: no. " * 30)
    plain.stage("a.py")
    assert plain.run("git", "commit", "-m", "Not conventional", check=False).returncode
    plain.git("commit", "-m", "feat: add tokens")
    assert plain.listed() and plain.run("sh", "-c", lint, input=plain.message()).stdout == ""
