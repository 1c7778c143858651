"""Seeded runs of records, edits to the log and git commands, with every promise checked after every step.

A twin without Historian gets the same commands, and must end each one in the same state.
GIT_SEEDS=100 runs more of them.
"""

import os
import random
import re

import pytest

from historian.commits import pending
from historian.git.paths import FOLDER
from historian.protocols.log_parser import parse_log
from tests.support.wired import Wired

pytestmark = pytest.mark.slow

STEPS = 35
SEEDS = range(int(os.environ.get("GIT_FIRST_SEED", 0)), int(os.environ.get("GIT_SEEDS", 2)))
FILES = ["a.py", "b.py", "src/c é.py", "src/d.py"]
BRANCHES = ["main", "one", "two"]
# A commit that is applied twice is empty in the twin, but may still bring its entries here.
KEEP_EMPTY = ["--reapply-cherry-picks", "--empty=keep"]
TODO_EDITS = ["2s/pick/squash/", "2s/pick/fixup/", "1s/pick/reword/", "1s/pick/edit/", "1d", "1{h;d};2G"]
UNDER_WAY = {
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
STATED_LIMITS = {
    "file": r"CONFLICT \(modify/delete\): DECISIONS.md",
    "folder": r"CONFLICT \(rename/delete\): \.decisions/",
}


def is_ours(line):
    return "DECISIONS" in line or FOLDER in line


class Run:
    def __init__(self, repo, twin, seed, layout):
        self.layout = layout
        self.repo, self.twin, self.random = repo, twin, random.Random(seed)
        self.reasons, self.count = {}, 0  # what each entry must say

    def step(self):
        weights = {self.record: 5, self.commit: 7, self.revise: 2, self.edit_log: 2, self.switch: 4}
        weights |= {self.change: 2, self.undo: 3, self.combine: 5, self.rewrite: 2, self.delete_branch: 1}
        weights |= {self.merge_on_server: 4}
        self.random.choices(list(weights), list(weights.values()))[0]()

    def pick(self, options):
        return self.random.choice(list(options))

    def word(self):
        self.count += 1
        return f"w{self.count:03}"

    def git(self, *arguments, **env):
        print("git", *arguments, *env.values())
        env = {"GIT_EDITOR": "true", **env}
        ours, plain = (each.run("git", *arguments, env=env, check=False) for each in (self.repo, self.twin))
        if limit := re.search(STATED_LIMITS[self.layout], ours.stdout):
            pytest.xfail(f"a limit that docs/git.md states: {limit[0]}")
        assert ours.returncode == plain.returncode, ours.stdout + ours.stderr + plain.stdout + plain.stderr
        return ours.returncode == 0

    def write(self, path):
        text = f"{self.word()}\n"
        print("write", path)
        for each in (self.repo, self.twin):
            each.write(path, text)

    def change(self):
        self.write(path := self.pick([*FILES, f"{self.word()}.py", f"{self.word()}.py"]))
        if self.random.random() < 0.7:
            self.git("add", path)
        return path

    def record(self):
        entry = self.repo.record(self.word(), why=self.word(), files=self.pick([[], [self.change()]]))
        print("record", entry.title, entry.files)
        self.reasons[entry.key] = entry.why

    def revise(self):
        if self.reasons:
            history = self.repo.workspace().history
            history.refresh()
            entry = history.get(self.pick(self.reasons)).entry.revise("user", why=self.word())
            print("revise", entry.title, entry.why)
            self.reasons[entry.key] = self.repo.store(entry).why

    def edit_log(self):
        self.repo.refresh()
        text = self.repo.log.read_text()
        if entries := parse_log(text).entries:
            entry, why = self.pick(entries), self.word()
            print("edit", entry.title, why)
            self.repo.log.write_text(text.replace(entry.why, why))
            self.reasons[entry.key] = why
            if self.random.random() < 0.5:
                self.change()
                self.git("add", "-A")
                self.git("commit", "-am", self.word())
            else:
                self.repo.refresh()

    def commit(self):
        path, message = self.change(), ["-m", self.word()]
        if self.random.random() < 0.6:
            self.git("add", "-A")
        forms = [
            [],
            [],
            ["-a"],
            [path],
            ["-n"],
            ["-e", "-v"],
            ["--amend"],
            ["--amend", path],
            ["--amend", "-n"],
        ]
        if self.random.random() < 0.2:
            self.git("commit", *self.pick([["-m", ""], [], ["--fixup", "HEAD"], ["--amend", "--no-edit"]]))
        elif self.twin.git("rev-list", "--count", "HEAD") != "1":
            self.git("commit", *message, *self.pick(forms))
        else:
            self.git("commit", *message)

    def switch(self):
        branch = self.pick(BRANCHES)
        self.git(*self.pick([["switch", branch]] * 5 + [["checkout", "--detach", branch]])) or self.git(
            "switch", "-c", branch
        )

    def delete_branch(self):
        self.git("branch", "-D", self.pick(BRANCHES[1:]))
        pending.stranded(*self.repo.parts())  # no hook follows this; `review` and `status` look

    def undo(self):
        resets = [f"reset --{mode} {to}" for mode in ("soft", "mixed", "hard") for to in ("HEAD~", "HEAD")]
        others = [
            "stash",
            "stash -u",
            "stash pop",
            "stash pop",
            "clean -fd",
            "restore .",
            "reset --hard main",
        ]
        if not self.git(*self.pick(resets + others).split()):
            self.finish()

    def combine(self):
        self.put_work_away()
        other = self.pick(BRANCHES)
        rebase = ["rebase", *KEEP_EMPTY, other]
        pick = ["cherry-pick", "--keep-redundant-commits", other]
        self.git(
            *self.pick([["merge", other], ["merge", "--squash", other], rebase, pick, ["revert", "HEAD"]])
        )
        self.finish()
        if (self.twin.root / ".git/SQUASH_MSG").exists():
            self.change()
            self.git("add", "-A")
            self.git("commit", "--no-edit")

    def merge_on_server(self):
        """A merge button: a bare repository with no hook and no driver merges or squashes another branch."""
        self.put_work_away()
        self.git(
            "push", "--force", "../hub.git", "HEAD:refs/heads/base", f"{self.pick(BRANCHES)}:refs/heads/topic"
        )
        hubs = [Wired(each.root.parent / "hub.git") for each in (self.repo, self.twin)]
        ours, plain = (
            hub.run("git", "merge-tree", "--write-tree", "base", "topic", check=False) for hub in hubs
        )
        assert self.layout == "file" or ours.returncode == plain.returncode, ours.stdout
        if ours.returncode or plain.returncode:
            return
        parents, subject = self.pick([["-p", "base"], ["-p", "base", "-p", "topic"]]), self.word()
        for hub, merged in zip(hubs, (ours, plain), strict=True):
            hub.git(
                "update-ref",
                "refs/heads/base",
                hub.git("commit-tree", merged.stdout.strip(), *parents, "-m", subject),
            )
        self.git("pull", "--ff-only", "../hub.git", "base")

    def rewrite(self):
        self.put_work_away()
        editor = f"sed -i '{self.pick(TODO_EDITS)}'"
        self.git("rebase", "-i", "--autosquash", *KEEP_EMPTY, "HEAD~2", GIT_SEQUENCE_EDITOR=editor)
        self.finish()

    def put_work_away(self):
        if self.twin.status():
            self.git("add", "-A")
            self.git(*self.pick([["stash"], ["commit", "-m", self.word()]]))

    def finish(self):
        """Resolve conflicts in the code and go on, or give up."""
        for attempt in range(20):
            found = [name for mark, name in UNDER_WAY.items() if self.is_under_way(mark)]
            conflicts = self.repo.git("diff", "-z", "--name-only", "--diff-filter=U").split("\0")[:-1]
            assert not any(map(is_ours, conflicts))
            for path in conflicts:
                self.write(path)
                self.git("add", path)
            if not found:
                return
            if self.random.random() < 0.3:
                self.reasons[entry.key] = (entry := self.repo.record(self.word(), why=self.word())).why
                print("record", entry.title)
            self.git(found[0], "--abort" if attempt > 5 or self.random.random() < 0.3 else "--continue")

    def is_under_way(self, mark):
        as_ref = self.twin.git("rev-parse", "-q", "--verify", mark, check=False)
        return bool(as_ref) or (self.twin.root / ".git" / mark).exists()

    def check(self):
        repo, ws = self.repo, self.repo.workspace()
        if re.fullmatch(r"rebase \(finish\).*\nrebase \(start\).*", repo.git("reflog", "-2", "--format=%gs")):
            repo.refresh()  # no hook follows a rebase that rewrites nothing, though it may drop a merge
        assert repo.status() == self.twin.status()
        subjects = [each.git("log", "--first-parent", "--format=%s") for each in (repo, self.twin)]
        assert len({re.sub(r"\b[0-9a-f]{7,}\b", "", text) for text in subjects}) == 1
        kept = [*repo.archive("--branches", "HEAD"), *(stored.entry for stored in ws.ledger.pending())]
        assert set(self.reasons.items()) <= {(entry.key, entry.why) for entry in kept}
        ws.history.refresh()
        listed = [(record.entry.key, record.entry.why) for record in ws.history.records()]
        assert sorted(listed) == sorted(self.reasons.items())
        assert all(
            re.search("pending again|no other change|still pending", text) for text in repo.server.said
        )
        repo.server.said.clear()
        if self.random.random() < 0.3:
            print("refresh")
            repo.refresh()
            assert repo.shown() == repo.pending() and repo.status() == self.twin.status()
            committed = {entry.revision for entry in repo.archive("HEAD")}
            assert committed.isdisjoint(entry.revision for entry in pending.here(ws.repository, ws.ledger))


@pytest.mark.parametrize("layout", ["file", "folder"])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_order_of_commands_loses_an_entry_or_changes_git(server, tmp_path, layout, seed):
    repo, twin = (Wired.create(tmp_path / name / "work", first_commit=False) for name in ("project", "twin"))
    for each in (repo, twin):
        each.git("init", "-q", "--bare", "../hub.git")
    run = Run(repo.wire(server, "file" if layout == "file" else None), twin, f"{layout}{seed}", layout)
    run.record()  # every branch starts with a log; test_moving.py has the case of one that does not
    run.git("add", "-A")
    run.git("commit", "-m", "Start")
    for branch in BRANCHES[1:]:
        run.git("branch", branch)
    for _ in range(STEPS):
        run.step()
        run.check()
