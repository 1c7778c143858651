"""Puts Historian's part into one hook file, so that the tool that wrote the rest still recognises it."""

import re
from pathlib import Path

from historian.git.worktree import read_text
from historian.storage.files import write_atomically
from historian.wiring import git_scripts
from historian.wiring.git_scripts import END, SIGNATURE

SHEBANG = "#!/bin/sh\n"
LFS_HOOKS = ("pre-push", "post-checkout", "post-commit", "post-merge")
# git-lfs refuses to install over a hook unless its first 1,024 bytes are its own script, or blank.
_LFS_PADDING = " " * 1024 + "\n"
_LFS_SCRIPT = re.compile(r'#!/bin/sh\n(?:command -v git-lfs .*\n)?git lfs [a-z-]+ "\$@"\n')
_OUR_PART = re.compile(f"^(?:{_LFS_PADDING})?{re.escape(SIGNATURE)}.*?^{re.escape(END)}", re.M | re.S)
_SHELL = re.compile(r"#! ?\S*/(?:env +)?(?:ba|da|a)?sh\b[^\r\n]*\n")


def has_our_part(path: Path) -> bool:
    return not path.is_symlink() and _OUR_PART.search(read_text(path)) is not None


def rest(path: Path) -> str:
    """The file without our part; empty if that leaves nothing to run."""
    text = _OUR_PART.sub("", read_text(path))
    return "" if text == SHEBANG else text


def is_lfs(text: str) -> bool:
    return _LFS_SCRIPT.fullmatch(text) is not None


def can_share(path: Path) -> bool:
    """Whether our part can go into this file. Never into a link, which may lead to a tracked file."""
    if path.is_symlink() or path.is_dir():
        return False
    if not (text := rest(path)):
        return True
    is_shell = _SHELL.match(text) or (has_our_part(path) and not text.startswith("#!"))
    return bool(is_shell) and is_executable(path)


def with_our_part(path: Path, find_other: str, allow_lfs: bool) -> str:
    """With `allow_lfs`, git-lfs may overwrite the file. Our part is then put back below its script."""
    name, text = path.name, rest(path)
    if is_lfs(text) and allow_lfs:
        # A hook that has arrived in the other folder since must still run.
        newer = f'{find_other}\n[ "$other" -nt "$0" ] || other=' if find_other else ""
        return text + _LFS_PADDING + git_scripts.hook(name, "below", newer)
    if not text:  # git gives a script without a first `#!` line to sh
        return (_LFS_PADDING if allow_lfs else SHEBANG) + git_scripts.hook(name, "alone", find_other)
    cut = first.end() if (first := _SHELL.match(text)) else 0
    return text[:cut] + git_scripts.hook(name, "above", find_other) + text[cut:]


def add_lfs(path: Path) -> None:
    """Have another hook call git-lfs first. Without its pre-push, a push leaves the large files behind."""
    text, call = read_text(path), f'git lfs {path.name} "$@"'
    if f"git lfs {path.name}" in text:
        return
    if path.name == "pre-push":  # both read the refs from their input
        call = f"""lfs_refs=$(cat)
if [ -n "$lfs_refs" ]; then
printf '%s\\n' "$lfs_refs" | {call} || exit
exec <<EOF
$lfs_refs
EOF
fi"""
    if not (can_share(path) and _SHELL.match(text)):
        kept = _rename_to_first(path, path)
        text = f'[ ! -x {kept} ] || exec {kept} "$@"\n'
    _write_with_call(path, call, text)


def chain(hook: Path, path: Path) -> None:
    """Have the script at `path` run `hook` before its own lines."""
    kept = _rename_to_first(hook, path)
    _write_with_call(path, f'[ ! -x {kept} ] || {kept} "$@" || exit', read_text(path))


def _rename_to_first(hook: Path, path: Path) -> str:
    """Move `hook` to `path` with `.first` added. Returns how a script at `path` names it."""
    hook.rename(f"{path}.first")
    return f'"${{0%/*}}/{path.name}.first"'


def _write_with_call(path: Path, call: str, script: str) -> None:
    shebang, _, lines = (script if script.startswith("#!") else SHEBANG + script).partition("\n")
    write(path, f"{shebang}\n{call}\n{lines}")


def write(path: Path, script: str) -> None:
    write_atomically(path, script.encode(errors="surrogateescape"), None if is_executable(path) else 0o755)


def remove_our_part(path: Path) -> None:
    if text := rest(path):
        write_atomically(path, text.encode(errors="surrogateescape"))
    else:
        path.unlink()


def is_executable(path: Path) -> bool:
    return path.exists() and bool(path.stat().st_mode & 0o100)


def exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()
