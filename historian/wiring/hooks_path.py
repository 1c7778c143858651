"""Points git at Historian's forwarding hooks while the user has a `core.hooksPath` of their own.

That folder may be tracked, shared between repositories or regenerated, so no hook of ours goes there.
"""

import re
import shlex
from pathlib import Path

from historian.git.paths import WIRED
from historian.git.repository import Repository
from historian.git.worktree import read_text, stamp
from historian.locate import SCRATCH

FORWARDING = f"{SCRATCH}/hooks"
_INCLUDE = f"{SCRATCH}/hooks.config"
_FOLDER_KEY = "historian-hooks.folder"


def theirs(repository: Repository) -> str | None:
    """The user's own `core.hooksPath`, or the folder that `.git/hooks` is a link to."""
    paths = repository.git("config", "-z", "--type=path", "--get-all", "core.hooksPath", check=False)
    own = (path for path in reversed(paths.split("\0")[:-1]) if not path.endswith(f"/{FORWARDING}"))
    hooks = repository.common_dir / "hooks"
    return next(own, str(hooks) if hooks.is_symlink() else None)


def find_their_hook(folder: str, name: str) -> str:
    """Shell that sets `other`. Our setting outranks the user's, so theirs is read again if it may be new."""
    return f"""other={shlex.quote(folder)} here=${{0%/*}}
for file in "$here/../../config" "$HOME/.gitconfig" "${{XDG_CONFIG_HOME:-$HOME/.config}}/git/config"; do
    [ ! -e "$file" ] || [ "$here/../{WIRED}" -nt "$file" ] && continue
    other=$(git config --type=path --get-all core.hooksPath | grep -v '/{FORWARDING}$' | tail -n 1); break
done
other=${{other:-$here/../../hooks}}/{name}"""


def fault(repository: Repository, folder: str | None) -> str:
    includes = _includes(repository)
    if folder is None:
        return "Git's hooks still follow a core.hooksPath that is no longer set" if includes else ""
    in_force = repository.git("config", "--type=path", "core.hooksPath", check=False)
    if in_force != str(repository.common_dir / FORWARDING):
        return f"core.hooksPath sends git to {folder}, past Historian's hooks"
    if {path for _, path in includes} != {_include_path(repository, folder)}:
        return f"Git's hooks were wired for another core.hooksPath than {folder}"
    return ""


def state(repository: Repository) -> str:
    """Changes when a hook is added to the user's folder, or the folder comes or goes. Runs no git."""
    found = re.search(r'^\tfolder = "?(.*?)"?$', read_text(repository.common_dir / _INCLUDE), re.M)
    if not found:
        return ""
    return stamp(repository.common_dir.parent / found[1]) + _include_path(repository, found[1])


def override(repository: Repository, folder: str) -> None:
    common = repository.common_dir
    repository.git("config", "--file", str(common / _INCLUDE), "core.hooksPath", str(common / FORWARDING))
    repository.git("config", "--file", str(common / _INCLUDE), _FOLDER_KEY, folder)
    # The condition fails once the repository is moved or copied, so the user's hooks never go unrun.
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", str(common))
    for pattern in (escaped, f"{escaped}/worktrees/*"):
        key = f"includeIf.gitdir:{pattern}.path"
        repository.git("config", "--local", "--add", key, _include_path(repository, folder))


def release(repository: Repository) -> bool:
    """Whether there was an override to take away."""
    includes = _includes(repository)
    for key, path in includes:
        repository.git("config", "--local", "--unset-all", "--fixed-value", key, path)
    (repository.common_dir / _INCLUDE).unlink(missing_ok=True)
    return bool(includes)


def _include_path(repository: Repository, folder: str) -> str:
    """A path through the project's hooks folder, such as `.husky`, if it has one.

    Git skips an include that it cannot reach. So deleting that folder ends the override at once, and the
    next hook manager finds git as it would be without Historian.
    """
    common, top = repository.common_dir, next(iter(Path(folder).parts), "/")
    through = common.parent / top
    if top in ("/", "..", common.name) or through.is_symlink() or not through.is_dir():
        return _INCLUDE
    return f"../{top}/../{common.name}/{_INCLUDE}"


def _includes(repository: Repository) -> list[tuple[str, str]]:
    listing = repository.git("config", "--local", "-z", "--get-regexp", r"^includeif\.", check=False)
    pairs = (pair.rpartition("\n") for pair in listing.split("\0"))
    return list(dict.fromkeys((key, value) for key, _, value in pairs if value.endswith(_INCLUDE)))
