"""Reads what a person or an agent has changed in the working log into the ledger."""

import re
from collections.abc import Iterable
from datetime import timedelta
from itertools import compress
from pathlib import Path

from historian.commits import snapshots
from historian.commits.working_copy import (
    MARKER_LINE,
    Rendering,
    Typed,
    holds_foreign,
    is_blank,
    is_marked,
    without_markers,
)
from historian.entries import agent_edits
from historian.git import worktree
from historian.git.commits import read_texts
from historian.git.paths import LINK, SEEN
from historian.git.repository import Repository
from historian.protocols import free_text
from historian.protocols.entry import Entry, new_token, now
from historian.protocols.errors import FormatError
from historian.protocols.log_format import render_entry
from historian.protocols.log_parser import free_text_of, parse_log, split_log
from historian.protocols.side_effects import with_side_effects
from historian.protocols.turns import ToolCall
from historian.storage.files import hard_link
from historian.storage.ledger import Ledger, Owner, State, Stored

MAX_LOG_BYTES = 8 * 1024 * 1024
MAX_TYPED_ENTRIES = 5000  # more would outlast the seconds that a hook has
_HOOK_DELAY = timedelta(seconds=5)
_TOKEN = re.compile(r"\w+")


def read_edits(repository: Repository, ledger: Ledger, call: ToolCall | None = None) -> None:
    """Raises FormatError if the log cannot be read; nothing is stored then.

    `call` is the agent's, if it has just ended and may have changed the log.
    """
    path, last = repository.log_file, Rendering.load(repository, ledger)
    if (stamp := worktree.stamp(path)) == last.read or holds_foreign(path):
        return
    text, seen = worktree.read_text(path), worktree.scratch(repository) / SEEN
    by = ToolCall(kind="shell") if agent_edits.is_noted(repository) else call
    try:
        if is_marked(text) or (path.exists() and _lost_its_marker(repository, text, last)):
            _read_working_copy(repository, ledger, text, by)
        else:
            # Git has replaced the file, and what was there may not have been read yet.
            for copy in _kept_copies(seen, last):
                _read_kept_copy(repository, ledger, copy, by)
            _read_unmarked(repository, ledger, text, by)
    except FormatError as error:
        if call:
            agent_edits.note_unread(repository)
        raise FormatError(error.problem, error.line, repository.settings.log_path) from None
    seen.unlink(missing_ok=True)
    agent_edits.forget_unread(repository)
    Rendering.load(repository, ledger).save(repository, ledger, read=stamp)


def reassign(repository: Repository, ledger: Ledger, call: ToolCall) -> None:
    """Give the agent an edit that was read as the user's, in the moment between the tool and its hook."""
    typed = Rendering.load(repository, ledger).typed
    for stored in ledger.pending() if typed else ():
        entry = stored.entry
        if entry.revision in typed and entry.confirmed and now() - entry.revised < _HOOK_DELAY:
            earlier = _earlier(ledger, entry)
            if agent_edits.explains(call, earlier, render_entry(entry)):
                ledger.add(agent_edits.as_agents(entry.revise("agent"), earlier), stored.owner)


def keep_link(repository: Repository) -> None:
    """So that an edit saved in place outlasts `reset --hard` and `clean -x`, which run no filter."""
    hard_link(repository.log_file, worktree.scratch(repository) / LINK)


def _kept_copies(seen: Path, last: Rendering) -> list[Path]:
    """The filter's copy, and the link if it was edited after the last reading; the newer comes last."""
    linked, read = (stamp.split(":")[:3] for stamp in (worktree.stamp(seen.with_name(LINK)), last.read))
    copies = [seen, seen.with_name(LINK)] if linked[0] == read[0] and linked != read else [seen]
    return sorted(filter(Path.exists, copies), key=lambda copy: copy.stat().st_mtime_ns)


def _read_kept_copy(repository: Repository, ledger: Ledger, seen: Path, by: ToolCall | None) -> None:
    text = worktree.read_text(seen)
    found = MARKER_LINE.search(text)
    if (
        found[1] == Rendering.load(repository, ledger).token
        if found
        else seen.name == LINK and is_blank(text)
    ):
        try:
            _read_working_copy(repository, ledger, text, by)
        except FormatError:
            seen.replace(seen.with_name("unreadable.md"))


def _lost_its_marker(repository: Repository, text: str, last: Rendering) -> bool:
    """Whether a person emptied the working copy or deleted its marker. Git may have put the file there."""
    if not last.revisions or not (
        is_blank(text) or not last.revisions.keys().isdisjoint(_TOKEN.findall(text))
    ):
        return False
    name = f":{repository.settings.log_path}"
    staged = read_texts(repository, [name, f"HEAD{name}"]) if last.tracked or text.strip() else {}
    return text not in staged.values() and not worktree.is_busy(repository)


def _read_working_copy(repository: Repository, ledger: Ledger, text: str, by: ToolCall | None) -> None:
    last = Rendering.load(repository, ledger)
    token = next(iter(MARKER_LINE.findall(text)), last.token)
    latest = token == last.token  # an editor may save an older copy, which lacks whatever came after it
    preamble, entries = _parse(ledger, without_markers(text))
    # The text is searched too, since an entry whose record block was damaged has not been deleted.
    words = {*_TOKEN.findall(text), *(entry.revision for entry, _ in entries)}
    keys = {entry.key for entry, _ in entries}
    with ledger.transaction():
        back = {n for n in last.deleted if (s := ledger.get(n)) and s.entry.key in keys}
        _set_state(ledger, back, "dropped", "pending")
        made = [
            *_store(repository, ledger, entries, by),
            *_undo_edits(ledger, [entry for entry, _ in entries], last.typed),
        ]
        typed = last.typed | {entry.revision: Typed(entry.key, token, not entry.parent) for entry in made}
        shown = dict(last.revisions) if latest else {}
        shown |= {name: edit.key for name, edit in last.typed.items() if edit.first and edit.token == token}
        gone = [name for name, key in shown.items() if key not in keys and name not in words]
        deleted = [s.entry.revision for name in gone for s in _unchanged_since(ledger, name, typed)]
        _set_state(ledger, deleted, "pending", "dropped")
        for entry in made:
            _correct_replacement(ledger, entry)
        last.save(
            repository,
            ledger,
            preamble=_edited_preamble(last, token, preamble),
            preambles=last.noting(token, preamble),
            deleted=(*(name for name in last.deleted if name not in back), *deleted),
            typed=typed,
        )


def _edited_preamble(last: Rendering, token: str, preamble: str) -> str:
    """A copy speaks only for the free text that it held, and not for what came after it."""
    held = last.preambles.get(token, last.preamble if token == last.token else "")
    return last.preamble if preamble == held else free_text.replaced(last.preamble, held, preamble)


def _correct_replacement(ledger: Ledger, edited: Entry) -> None:
    """It repeats what went wrong with the edited entry."""
    if edited.status == "BACKTRACKED" and edited.replaced_by and (before := _earlier(ledger, edited)):
        chain = (s for s in ledger.revisions(edited.replaced_by.key) if s.state != "dropped")
        last = max(chain, key=lambda stored: stored.entry.order, default=None)
        if last and last.state == "pending":
            from historian.agents.replacements import following  # late: git's hooks seldom need it

            ledger.add(following(last.entry, before, edited), last.owner)


def _set_state(ledger: Ledger, revisions: Iterable[str], old: State, new: State) -> None:
    if names := [name for name in revisions if (s := ledger.get(name)) and s.state == old]:
        ledger.set_state(names, new)


def _undo_edits(ledger: Ledger, entries: list[Entry], typed: dict[str, Typed]) -> list[Entry]:
    """After an undo in the editor the file shows an earlier revision, which then becomes current again."""
    made, edited = [], {edit.key for edit in typed.values()}
    for entry in (entry for entry in entries if entry.key in edited):
        chain = sorted(ledger.revisions(entry.key), key=lambda stored: stored.entry.order)
        names = [stored.entry.revision for stored in chain]
        later = chain[names.index(entry.revision) + 1 :] if entry.revision in names else []
        if not later or not all(s.state == "pending" and s.entry.revision in typed for s in later):
            continue
        meant, newest = chain[-len(later) - 1].entry, later[-1].entry
        fields = {name: value for name, value in meant if name not in ("revision", "parent", "revised")}
        if any(getattr(newest, name) != value for name, value in fields.items()):
            again = newest.revise(**fields)
            ledger.add(again, later[-1].owner)
            made.append(again)
    return made


def _unchanged_since(ledger: Ledger, revision: str, typed: dict[str, Typed]) -> list[Stored]:
    """The pending revisions to drop when an entry is deleted; none if it has changed since it was shown."""
    if not (shown := ledger.get(revision)):
        return []
    chain = ledger.revisions(shown.entry.key)
    pending = [s for s in chain if s.state == "pending" and s.owner[:2] == shown.owner[:2]]
    return (
        pending
        if all(s.entry.order <= shown.entry.order or s.entry.revision in typed for s in pending)
        else []
    )


def _read_unmarked(repository: Repository, ledger: Ledger, text: str, by: ToolCall | None) -> None:
    """A file without the marker is git's own, or one that a person wrote afresh or changed from git's."""
    path = repository.settings.log_path
    if not text.strip() or repository.git("ls-files", "--unmerged", "--", path):
        return
    blob = repository.git("hash-object", "--stdin", input=text.encode(errors="surrogateescape"))
    names = read_texts(repository, [blob, f"HEAD:{path}"])
    from_git, committed = names.get(blob), names.get(f"HEAD:{path}", "")
    if from_git is not None and (from_git == committed or worktree.is_busy(repository)):
        return
    preamble, entries = _parse(ledger, without_markers(text))
    known = {entry.revision for entry in snapshots.readable_entries(committed)}
    with ledger.transaction():
        _store(
            repository,
            ledger,
            [(e, edited) for e, edited in entries if e.revision not in known and (edited or not from_git)],
            by,
        )
    if added := preamble and free_text.without(preamble, ledger.paths.clean(free_text_of(committed))):
        last = Rendering.load(repository, ledger)
        last.save(repository, ledger, preamble=free_text.joined([last.preamble, added]))


def _parse(ledger: Ledger, text: str) -> tuple[str, list[tuple[Entry, str]]]:
    """The free text, and each entry with its text if that has been edited."""
    if len(text) > MAX_LOG_BYTES:
        raise FormatError(f"the log is larger than {MAX_LOG_BYTES >> 20} MiB", 1)
    if undecodable := re.search("[\udc80-\udcff]", text):
        raise FormatError("the text is not UTF-8", text.count("\n", 0, undecodable.start()) + 1)
    chunks = split_log(text)[1]
    edited = ["" if chunk.untouched else chunk.text for chunk in chunks]
    if beyond := list(compress(chunks, edited))[MAX_TYPED_ENTRIES:]:
        problem = f"over {MAX_TYPED_ENTRIES:,} entries are new or edited; add them in smaller parts"
        raise FormatError(problem, beyond[0].line)
    preamble, entries = parse_log(text)
    return ledger.paths.clean(preamble) if preamble else "", list(zip(entries, edited, strict=True))


def _store(
    repository: Repository, ledger: Ledger, entries: list[tuple[Entry, str]], by: ToolCall | None
) -> list[Entry]:
    """Returns the revisions that are new, and were typed. `by` is the agent's call, if it may have typed."""
    typed: list[Entry] = []
    keys = {entry.key for entry, edited in entries if not edited}
    # The file shows the branch that was checked out when it was written.
    branch = ledger.seen.work_tree(repository.worktree).branch
    owner = Owner(repository.worktree, worktree.branch(repository) if branch is None else branch)
    for entry, edited in entries:
        if not (ledger.get(entry.revision) or ledger.is_forgotten(entry.key)):
            revision = _as_revision(ledger, entry, entry.key in keys) if edited else entry
            if edited and by:
                earlier = _earlier(ledger, revision)
                if agent_edits.explains(by, earlier, edited):
                    revision = agent_edits.as_agents(revision, earlier)
            ledger.add(revision, owner)
            if edited:
                typed.append(revision)
        keys.add(entry.key)
    return typed


def _earlier(ledger: Ledger, entry: Entry) -> Entry | None:
    """How the entry stood before this revision."""
    chain = (s.entry for s in ledger.revisions(entry.key) if s.state != "dropped")
    return max((each for each in chain if each.order < entry.order), key=lambda e: e.order, default=None)


def _as_revision(ledger: Ledger, entry: Entry, copied: bool) -> Entry:
    """`copied` is for an entry that was started from a copy of another in the same file."""
    if copied:
        entry = entry.model_copy(update={"key": new_token(), "parent": ""})
    elif shown := ledger.get(entry.parent):
        entry = with_side_effects(shown.entry, entry)
    after = (stored.entry.revised + timedelta(milliseconds=1) for stored in ledger.revisions(entry.key))
    return entry.model_copy(update={"revised": max([now(), *after])})
