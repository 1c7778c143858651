"""What each of git's hooks does. Any of them may run twice, late or not at all."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from historian.commits import commit_plan, pending, shortcut, staging
from historian.commits.commit_plan import Plan
from historian.commits.working_copy import Rendering, may_be_tracked
from historian.entries import head_moves, working_log
from historian.entries.edits import read_edits
from historian.entries.working_log import exclusive
from historian.git import commit_command, index, worktree
from historian.git.paths import FOLDER
from historian.git.repository import Repository
from historian.install import lost_wiring
from historian.protocols import commit_section
from historian.protocols.commit_section import find_items
from historian.protocols.entry import Entry, newest_revisions
from historian.protocols.errors import FormatError, HistorianError
from historian.sidecar import rewinds
from historian.storage.files import write_atomically
from historian.storage.ledger import Ledger
from historian.wiring import git_setup

_AFTER_GIT_ACTED = ("post-commit", "post-checkout", "post-merge", "post-rewrite", "reference-transaction")


def run_hook(repository: Repository, ledger: Ledger, name: str, args: Sequence[str], stdin: bytes) -> str:
    """Returns what to tell the user. A fault never stops git: entries stay pending instead."""
    if name not in _HOOKS or not git_setup.is_installed(repository):
        return ""
    said = ""
    try:
        with exclusive(repository):
            if not name.endswith("commit-msg"):  # pre-commit has just done it
                git_setup.mend(repository)
            lines = stdin.decode(errors="replace").splitlines()
            said = _HOOKS[name](repository, ledger, [*args, *lines]) or ""
            if name in _AFTER_GIT_ACTED and not worktree.is_replaying(repository):
                said += lost_wiring.mend_agents(repository, ledger)
                shortcut.update(repository, ledger)
    except (HistorianError, OSError, sqlite3.Error) as error:
        said += f"historian: {error}\n"
    return said


def _pre_commit(repository: Repository, ledger: Ledger, _: list[str]) -> str:
    # Without an index to commit from, the hook was run by hand, or its commit is long over.
    index = repository.env.get("GIT_INDEX_FILE")
    if not index or not (repository.root / index).exists():
        return ""
    if stale := commit_plan.load(repository):
        staging.withdraw(repository, stale)
    head_moves.expect_revert(repository, ledger)
    if worktree.is_busy(repository):
        return ""
    working_log.read_changes(repository, ledger)
    said = rewinds.before_commit(repository, ledger)
    if working_log.has_changed(repository, ledger):
        working_log.choose_path(repository, ledger)
    # An unreadable log may hold corrections, so nothing that was read from it before is committed.
    entries, preamble, command = [], "", commit_command.running(repository)
    with suppress(FormatError):
        read_edits(repository, ledger)
        entries, preamble = (
            pending.committable(repository, ledger, command.alone),
            Rendering.load(repository, ledger).preamble,
        )
    highest_ids = partial(_highest_ids, repository, ledger)
    left = staging.stage(repository, ledger, entries, preamble, command, highest_ids)
    if left.no_change:
        ids = pending.name_ids(left.no_change)
        return f"{said}historian: to commit {ids} with no other change, run `historian commit`.\n"
    return said + _tell_doubt(repository, ledger, left.in_doubt)


def _highest_ids(repository: Repository, ledger: Ledger) -> list[str]:
    from historian.search.history import History  # late: only the file layout needs the index

    history = History(repository, ledger)
    history.refresh_ids()
    return [f"{area}-{history.highest_number(area):03}" for area in history.areas()]


def _tell_doubt(repository: Repository, ledger: Ledger, entries: Sequence[Entry]) -> str:
    """Said once, and not at every commit until the user answers."""
    revisions = " ".join(entry.revision for entry in entries)
    if not entries or ledger.seen.work_tree(repository.worktree).doubted == revisions:
        return ""
    ledger.seen.set_work_tree(repository.worktree, doubted=revisions)
    ids = pending.name_ids(entries)
    return (
        f"historian: pending again after its work was undone, and left out of this commit: {ids}. "
        "`historian review` asks whether it was a backtrack.\n"
    )


def _current_plan(repository: Repository) -> Plan | None:
    """A commit made with --no-verify may find the plan of an earlier one that failed."""
    plan = commit_plan.load(repository)
    return plan if plan and not plan.abandoned and not worktree.is_busy(repository) else None


def _with_section(message: str, plan: Plan, comment: str) -> str:
    message = commit_section.remove_items(message, plan.forgotten)
    if not plan.entries:
        return message
    return commit_section.add_section(message, plan.entries, plan.new, comment, plan.more)


def _left_over(ledger: Ledger, message: str, plan: Plan | None) -> list[Entry]:
    """The listed entries that were forgotten, or that no commit holds. Clones would take them for real."""
    planned = {entry.key for entry in plan.entries} if plan else set()

    def is_left_over(key: str) -> bool:
        states = {stored.state for stored in ledger.revisions(key)}
        return ledger.is_forgotten(key) or (bool(states) and "committed" not in states)

    items = (item for item in commit_section.parse_section(message) if item.key not in planned)
    return [Entry(id=item.id, key=item.key, title=item.id) for item in items if is_left_over(item.key)]


def _prepare_commit_msg(repository: Repository, ledger: Ledger, args: list[str]) -> None:
    """Show the section in the editor, without the items of an earlier attempt that this commit lacks."""
    plan = _current_plan(repository)
    if plan and plan.message is not None:
        return
    message = worktree.read_text(path := repository.root / args[0])
    if (left_over := _left_over(ledger, message, plan)) and not worktree.is_busy(repository):
        _write(path, message := commit_section.remove_items(message, left_over))
    if not plan or not _uses_editor(repository):
        return
    preview = _with_section(message, plan, _comment(repository, message))
    _write(path, preview)
    untouched_aborts = args[1:2] in ([], [""], ["template"])
    changes = {"message": message if untouched_aborts else "", "preview": preview}
    plan.model_copy(update=changes).save(repository)


def _commit_msg(repository: Repository, ledger: Ledger, args: list[str]) -> None:
    if not (plan := _current_plan(repository)):
        return
    message = worktree.read_text(path := repository.root / args[0])
    comment = _comment(repository, plan.preview or message) if _uses_editor(repository) else ""
    if commit_section.says_nothing(message, comment) or (plan.message and message == plan.preview):
        if plan.preview:
            _write(path, plan.message or "")
        if not plan.command.allow_empty_message:
            staging.withdraw(repository, plan)
    elif plan.preview and not _was_replaced(message, plan.preview, comment):
        _write(path, commit_section.subject_first(message, comment))
    else:
        _write(path, _with_section(message, plan, comment))


def _was_replaced(message: str, preview: str, comment: str) -> bool:
    """Whether all that the editor showed is gone. To take out the section alone is a choice, and stands."""
    commented = [f"\n{comment}" in text for text in (preview, message)]
    return commented == [True, False] and not find_items(message)


def _uses_editor(repository: Repository) -> bool:
    return repository.env.get("GIT_EDITOR") != ":"


def _comment(repository: Repository, message: str) -> str:
    setting = repository.git("config", "--get-regexp", r"^core\.comment(char|string)$", check=False)
    comment = setting.rpartition("\n")[2].partition(" ")[2] or "#"
    if comment != "auto":
        return comment
    return next((mark for mark in "#;@!$%^&|:" if f"\n{mark}\n" in message), "#")


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="surrogateescape"))  # a crash must not empty the message


def _refused(repository: Repository, ledger: Ledger, args: list[str]) -> None:
    """The commit has failed after the log was staged. `args` may name its process, to spare a retry."""
    plan = commit_plan.load(repository)
    if plan and args in ([], [str(plan.command.process)]):
        with suppress(index.IndexLocked):  # the plan stays, and the next hook withdraws it
            staging.withdraw(repository.outside_commit() if args else repository, plan)


def _post_commit(repository: Repository, ledger: Ledger, _: list[str]) -> str:
    plan, said = commit_plan.load(repository), ""
    head = working_log.read_changes(repository, ledger, always=True)
    logged = head and any(change.path == repository.settings.log_path for change in head.changes)
    if plan and staging.finish(repository, plan, head):
        if plan.preamble and plan.preamble == (last := Rendering.load(repository, ledger)).preamble:
            last.save(repository, ledger, preamble="")
        if plan.moved and logged:
            said = (
                f"historian: committed decisions now live in {FOLDER}/, and this commit moved the earlier "
                f"ones there. You still work in {repository.settings.log_path}.\n"
            )
    if head:
        head_moves.draft_revert(repository, ledger, head)
    try:
        working_log.write(repository, ledger, untracked=not (logged or may_be_tracked(repository, ledger)))
        if logged:
            working_log.note_if_tracked(repository, ledger)
    except FormatError as error:
        if plan and plan.new:  # it was broken only after they were staged
            raise
        problem = str(error).rstrip(".")
        said += (
            f"historian: {problem}. Committed without its entries, which stay pending until it is mended.\n"
        )
    return said


def _pre_push(repository: Repository, ledger: Ledger, args: list[str]) -> str:
    """Each of `args` is a line of the hook's input, and starts with a local ref that is being pushed."""
    with suppress(FormatError):
        read_edits(repository, ledger)
    pushed = {line.partition(" ")[0] for line in args}
    others = (s.entry for s in pending.everywhere(ledger) if f"refs/heads/{s.owner.branch}" in pushed)
    if not (entries := newest_revisions([*pending.here(repository, ledger), *others])):
        return ""
    ids = pending.name_ids(entries)
    return f"historian: still pending, so not in this push: {ids}. `historian commit` commits them.\n"


def _post_checkout(repository: Repository, ledger: Ledger, args: list[str]) -> str:
    if args and not args[0].strip("0"):
        from historian.install.clients import wire_worktree  # slow to load, and only a new work tree needs it

        wire_worktree(repository)
    # `rebase --apply` detaches HEAD before there is any other sign of it.
    if repository.branch or worktree.last_move(repository).startswith("checkout:"):
        return _moved(repository, ledger, args)
    read_edits(repository, ledger)
    return ""


def _post_rewrite(repository: Repository, ledger: Ledger, args: list[str]) -> str:
    if args[0] != "rebase":
        return ""
    before = {stored.entry.key for stored in ledger.pending()}
    rewritten = [line.split()[0] for line in args[1:] if line.strip()]
    working_log.read_changes(repository, ledger, rewritten, always=True)
    working_log.write(repository, ledger, rebase_done=True)
    said = lost_wiring.mend_agents(repository, ledger)  # to `run_hook`, the rebase still seems under way
    if not (back := [entry for entry in pending.here(repository, ledger) if entry.key not in before]):
        return said
    ids = pending.name_ids(back)
    return f"{said}historian: pending again after this rebase, for the next commit or amend: {ids}.\n"


def _moved(repository: Repository, ledger: Ledger, _: list[str]) -> str:
    before = repository.settings.log_path
    if (plan := commit_plan.load(repository)) and plan.abandoned:
        staging.withdraw(repository, plan)
    working_log.read_changes(repository, ledger, always=True)
    working_log.choose_path(repository, ledger)
    working_log.write(repository, ledger)
    working_log.note_if_tracked(repository, ledger)
    after = repository.settings.log_path
    return f"historian: {before} is now another kind of file. Decisions go to {after}.\n" * (before != after)


def _settings_saved(repository: Repository, _: Ledger, __: list[str]) -> None:
    from historian.install import own_settings  # slow to load

    own_settings.remember(repository)


_HOOKS: dict[str, Callable[[Repository, Ledger, list[str]], str | None]] = {
    "pre-commit": _pre_commit,
    "prepare-commit-msg": _prepare_commit_msg,
    "commit-msg": _commit_msg,
    "commit-refused": _refused,
    "post-commit": _post_commit,
    "pre-push": _pre_push,
    "post-checkout": _post_checkout,
    "post-merge": _moved,
    "post-rewrite": _post_rewrite,
    "reference-transaction": _moved,
    "settings-saved": _settings_saved,
}
