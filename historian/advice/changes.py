"""A tool call or a range of commits as edits, with paths as git names them."""

from pathlib import Path

from historian.advice.abandoned_code import on_disk, text_of
from historian.agents.rules.intent import Edit, written_by
from historian.git.commits import read_texts, stream_blobs
from historian.git.patches import GIT, RAW, parse_raw
from historian.git.repository import Repository
from historian.git.worktree import untracked_files
from historian.protocols.text import shell
from historian.protocols.text.code import MAX_CODE
from historian.protocols.transcripts.records import CUT
from historian.protocols.turns import ToolCall

_MOST_FILES_IN_A_HOOK = 30
_COMMITS_OLD_CODE = ("revert", "cherry-pick")


def of_call(repository: Repository, call: ToolCall, cwd: str) -> tuple[list[Edit], str]:
    """The edits, and the commit that came before them."""
    commands = shell.commands(call.command) if call.kind == "shell" else ()
    if restoring := [each for each in commands if _restores(each)]:
        has_committed = any(
            shell.subcommand(each, "git")[:1] == (v,) for each in restoring for v in _COMMITS_OLD_CODE
        )
        is_clean = has_committed and not repository.git("diff", "--cached", "--name-only", check=False)
        base = "HEAD~" if is_clean else "HEAD"
        return between(repository, base, most=_MOST_FILES_IN_A_HOOK), base
    edits = []
    for edit in written_by(call):
        if path := repository.relative(str(Path(cwd, edit.path))):
            # Only the two ends of a long text are sent.
            whole = on_disk(repository, path) if CUT in edit.after else ""
            before = (
                read_texts(repository, [f"HEAD:{path}"]).values() if whole and edit.before else [edit.before]
            )
            edits.append(Edit(path, "".join(before), whole or edit.after))
    return edits, "HEAD"


def between(repository: Repository, base: str, tip: str = "", most: int | None = None) -> list[Edit]:
    """Whole files. With no `tip`, as the work tree has them. A renamed file is a deletion and an addition."""
    # Without `-G`, the list would hold every file that was merely touched.
    sides = (base, tip) if tip else ("-G.", "--no-textconv", base)
    raw = repository.run(*GIT, "diff", *RAW, "--no-relative", *sides, "--", check=bool(tip))
    changes = [each for each in parse_raw(raw.stdout) if each.mode[:3] in ("100", "000")][:most]
    names = [blob for each in changes for blob in each.blobs]
    blobs = zip(names, list(stream_blobs(repository, names, MAX_CODE)), strict=True)
    texts = {name: text_of(data) for name, data in blobs if data}
    edits = [
        Edit(
            e.path,
            texts.get("".join(e.before), ""),
            texts.get(e.after, "") if tip else on_disk(repository, e.path),
        )
        for e in changes
    ]
    new = [] if tip else untracked_files(repository)
    return edits + [Edit(path, "", on_disk(repository, path)) for path in new[:most]]


def _restores(command: shell.Command) -> bool:
    """Whether it may put old code into the work tree, without the code being in the command."""
    verb, *rest = shell.subcommand(command, "git") or [""]
    if verb == "checkout":
        return ("--" in rest and rest[0] != "--") or (len(shell.operands(rest)) == len(rest) > 1)
    return (
        verb in (*_COMMITS_OLD_CODE, "apply")
        or (verb == "restore" and any(each.startswith(("--source", "-s")) for each in rest))
        or (verb == "stash" and rest[:1] in (["pop"], ["apply"]))
        or (verb == "show" and bool(command.outputs))
        or command.program == "patch"
    )
