import shutil
import sys
from pathlib import Path

import pytest

from historian.install import git as wiring
from tests.support.tiers import first_quick
from tests.support.wired import files_under

FOREIGN = b"# Decisions\r\n\r\n## 2024: caf\xe9\r\nWe chose it."


def problems(repo):
    return [problem for problem in wiring.diagnose(*repo.parts()) if not problem.advice]


def fails_to_commit(repo, message="Change"):
    repo.stage("a.py")
    return repo.run("git", "commit", "-m", message, check=False).returncode != 0


@pytest.mark.parametrize("hooks_path", ["", "my hooks"])
def test_install_twice_changes_nothing_and_uninstall_restores_everything(plain, server, hooks_path):
    plain.hook(f"{hooks_path or '.git/hooks'}/pre-commit", "true")
    plain.write(".git/info/exclude", "no final newline")
    plain.commit("Ours", {"DECISIONS.md": "Our own notes\n"} if hooks_path else {"a": "a"})
    if hooks_path:
        plain.git("config", "core.hooksPath", hooks_path)
    before = files_under(plain.root)
    plain.wire(server).record("tokens")
    wired = files_under(plain.root)
    assert plain.installed and wiring.install(*plain.parts()) == [] and files_under(plain.root) == wired
    assert wiring.uninstall(plain.workspace().repository) and files_under(plain.root) == before
    assert wiring.uninstall(plain.workspace().repository) == []
    assert plain.wire(server).shown() == ["tokens"]


def test_uninstall_keeps_an_unread_edit_and_restores_every_work_tree(in_file):
    in_file.decide("base")
    in_file.git("worktree", "add", "../linked")
    linked = in_file.at(in_file.root.parent / "linked")
    linked.record("tokens")
    linked.log.write_text(linked.log.read_text().replace("tokens", "cookies"))
    wiring.uninstall(in_file.workspace().repository)
    assert in_file.status() == linked.status() == [] and linked.shown() == ["base"]
    assert linked.pending() == ["cookies"]


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
@pytest.mark.parametrize("name", first_quick("pre-commit", "prepare-commit-msg", "commit-msg"))
def test_an_earlier_hook_still_fails_the_commit(plain, server, folder, name):
    plain.hook(f"{folder}/{name}", '. "$(dirname "$0")/helper.sh"')
    plain.write(f"{folder}/helper.sh", f'[ "$(basename "$0")" = {name} ] && [ -e .git/allow ]')
    if folder == ".githooks":
        plain.git("config", "core.hooksPath", folder)
        plain.git("add", folder)
        plain.git("commit", "--allow-empty", "-m", "Hooks", "-n", check=False)
    plain.wire(server).record("tokens")
    assert fails_to_commit(plain) and not any("DECISIONS" in line for line in plain.status())
    plain.write(".git/allow", "")
    assert not fails_to_commit(plain)
    plain.check(["tokens"])


def test_earlier_hooks_get_their_input_and_a_linked_one_still_runs(plain, server):
    plain.hook("../record", 'name=$(basename "$0"); { echo "$@"; cat; } >> ".git/$name.log"')
    for name in ("post-rewrite", "reference-transaction"):
        (plain.root / ".git/hooks" / name).symlink_to("../../../record")
    plain.wire(server).decide("tokens")
    old = plain.git("rev-parse", "HEAD")
    plain.git("commit", "--amend", "-m", "Again")
    new = plain.git("rev-parse", "HEAD")
    plain.git("tag", "v1")
    assert plain.read(".git/post-rewrite.log") == f"amend\n{old} {new}\n"
    assert plain.read(".git/reference-transaction.log").endswith(
        f"committed\n{'0' * 40} {new} refs/tags/v1\n"
    )


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env bash\nset -euo pipefail\n[[ -e .git/allow ]]\n",
        "#!/bin/sh -eu\nexec test -e .git/allow\n",
        "test -e .git/allow\n",
        f"#!{sys.executable}\nimport os, sys\nsys.exit(not os.path.exists('.git/allow'))\n",
    ],
    ids=["bash", "sh with options", "no first line", "python"],
)
def test_a_hook_in_any_language_still_runs_and_is_put_back_as_it_was(plain, server, script):
    plain.write(".git/hooks/pre-commit", script)
    (plain.root / ".git/hooks/pre-commit").chmod(0o750)
    before = files_under(plain.root / ".git/hooks")
    plain.wire(server).record("tokens")
    assert fails_to_commit(plain)
    plain.write(".git/allow", "")
    assert not fails_to_commit(plain) and plain.listed() == ["tokens"]
    wiring.uninstall(plain.workspace().repository)
    assert files_under(plain.root / ".git/hooks") == before


def test_a_hooks_folder_that_links_to_tracked_files_is_not_written_to(plain, server):
    plain.hook("hooks/pre-commit", "test ! -e .git/refuse")
    plain.git("add", "hooks")
    shutil.rmtree(plain.root / ".git/hooks")
    (plain.root / ".git/hooks").symlink_to("../hooks")
    plain.wire(server).decide("tokens")
    plain.check(["tokens"])
    plain.write(".git/refuse", "")
    assert fails_to_commit(plain)


def test_a_shared_hooks_path_is_never_written_and_all_its_hooks_run(plain, server, private_home):
    plain.hook(private_home / "hooks/pre-push", "echo refused >&2; exit 1")
    plain.git("config", "--global", "core.hooksPath", "~/hooks")
    plain.wire(server).git("worktree", "add", "../linked")
    linked = plain.at(plain.root.parent / "linked")
    linked.decide("tokens")
    linked.check(["tokens"])
    assert "refused" in linked.run("git", "push", ".", "HEAD:other", check=False).stderr
    assert [path.name for path in (private_home / "hooks").iterdir()] == ["pre-push"]


def test_the_users_hooks_path_outlasts_a_move_and_a_change(plain, server):
    plain.hook(".git/one/pre-commit", "exit 1")
    plain.git("config", "core.hooksPath", ".git/one")
    plain.wire(server)
    moved = plain.at(plain.root.rename(plain.root.parent / "moved [é]"))
    assert fails_to_commit(moved)
    moved.record("tokens")
    assert fails_to_commit(moved)
    moved.git("config", "core.hooksPath", ".git/none")
    assert not fails_to_commit(moved)
    moved.check(["tokens"])


@pytest.mark.parametrize(
    "spoil",
    first_quick(
        "rm .git/hooks/commit-msg",
        "chmod -x .git/hooks/pre-commit",
        "echo true > .git/hooks/pre-commit",
        "rm -r .git/hooks",
        "git config core.hooksPath elsewhere",
        "rm .git/info/attributes",
        "rm .git/info/exclude",
        "git config --remove-section filter.historian",
        "git config merge.historian.driver /gone",
        "rm -r .git/historian-git",
    ),
)
def test_diagnose_finds_each_miswiring_and_its_fix_works(repo, spoil):
    assert problems(repo) == []
    repo.run("sh", "-c", spoil)
    (problem,) = problems(repo)
    problem.fix()
    assert problems(repo) == []
    repo.decide("tokens")
    repo.check(["tokens"])


@pytest.mark.parametrize("place", ["#!/bin/sh\n", "part.\n"])
def test_lines_added_to_a_hook_of_ours_are_kept(repo, place):
    script = repo.read(".git/hooks/pre-commit")
    repo.write(".git/hooks/pre-commit", script.replace(place, f"{place}test -e .git/allow || exit\n"))
    (repo.root / ".git/hooks/post-commit").unlink()
    repo.record("tokens")
    assert fails_to_commit(repo) and (repo.root / ".git/hooks/post-commit").exists()
    wiring.uninstall(repo.workspace().repository)
    assert fails_to_commit(repo) and "historian" not in repo.read(".git/hooks/pre-commit")


@pytest.mark.parametrize("tracked", [True, False])
def test_a_file_of_another_kind_is_left_alone(plain, server, tracked):
    (plain.root / "DECISIONS.md").write_bytes(FOREIGN)
    if tracked:
        plain.git("add", "-A")
        plain.git("commit", "-m", "Notes")
    assert "DECISIONS.historian.md" in plain.wire(server).installed[-1]
    plain.decide("tokens")
    assert (plain.root / "DECISIONS.md").read_bytes() == FOREIGN
    assert plain.status() == ([] if tracked else ["?? DECISIONS.md"])
    assert plain.carried() == ["tokens"]


def test_real_decision_files_are_left_alone(repo, shared):
    for source in sorted((shared / "logs").glob("*/*.md")):
        wiring.uninstall(repo.workspace().repository)
        shutil.copyfile(source, repo.root / "DECISIONS.md")
        repo.wire()
        assert (repo.root / "DECISIONS.md").read_bytes() == source.read_bytes()
        assert repo.log.name == "DECISIONS.historian.md"


@pytest.mark.parametrize("command", ["merge notes", "switch -C main notes", "reset notes"])
def test_a_file_of_another_kind_that_arrives_later_is_left_alone(plain, server, command):
    plain.git("switch", "-c", "notes")
    (plain.root / "DECISIONS.md").write_bytes(FOREIGN)
    plain.git("add", "-A")
    plain.git("commit", "-m", "Notes")
    plain.git("switch", "main")
    plain.wire(server).record("tokens")
    assert "go to DECISIONS.historian.md" in plain.run("git", *command.split()).stderr
    server.said.clear()
    plain.decide("other")
    assert (plain.root / "DECISIONS.md").read_bytes() == FOREIGN
    assert plain.status() == [] and plain.listed() == ["tokens", "other"]


def test_git_works_after_the_environment_is_deleted(plain, server, tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    plain.hook(".git/hooks/pre-commit", "test ! -e .git/refuse")
    plain.wire(server, "file").decide("base")
    for branch in (["-c", "side"], ["main"]):
        plain.git("switch", *branch)
        plain.decide(branch[-1])
    plain.record("tokens")
    python.unlink()
    plain.stage("a.py")
    assert plain.run("git", "commit", "-qam", "Change").stderr == "" and plain.status() == []
    plain.git("merge", "side", check=False)
    assert "<<<<<<<" in plain.log.read_text()
    plain.git("merge", "--abort")
    plain.write(".git/refuse", "")
    assert fails_to_commit(plain)
    monkeypatch.setattr(sys, "executable", str(Path(sys.prefix) / "bin/python"))
    assert problems(plain) and plain.pending() == ["tokens"]


def test_with_no_sidecar_a_commit_still_carries_its_entries(plain):
    plain.wire().decide("tokens")
    plain.check(["tokens"])
    assert plain.listed() == ["tokens"] and not (plain.root / ".git/historian/address").exists()


def test_in_a_sandbox_that_forbids_sockets_a_commit_still_carries_its_entries(repo):
    sandbox = (sys.executable, str(Path(__file__).with_name("without_sockets.py")))
    probe = repo.run(
        *sandbox, sys.executable, "-c", "import socket; socket.socket(socket.AF_UNIX)", check=False
    )
    if "PermissionError" not in probe.stderr:
        pytest.skip("a seccomp filter cannot be set up here")
    repo.record("tokens")
    repo.stage("a.py")
    assert repo.run(*sandbox, "git", "commit", "-qm", "Change").stderr == ""
    assert repo.listed() == ["tokens"]
    repo.check(["tokens"])


def test_doctor_names_a_fault_and_fixes_it(repo):
    repo.historian("init", "--client", "claude-code")
    repo.git("config", "core.hooksPath", ".githooks")
    assert "core.hooksPath sends git to .githooks" in repo.historian("doctor", check=False).stdout
    assert "Fixed: core.hooksPath" in repo.historian("doctor", "--fix", check=False).stdout
    repo.decide("tokens")
    repo.check(["tokens"])
