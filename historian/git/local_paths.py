"""Keeps this machine's paths out of the record. They name the user, and mean nothing in another clone."""

import json
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeVar

from historian.git.repository import Repository
from historian.protocols.entry import Content

C = TypeVar("C", bound=Content)

# Not part of a URL, a longer path or a closing tag, though it may follow a flag (-I) or an escape (\n).
_STARTS = r"(?:file://(?:localhost)?|(?<![\w.~…)}@])(?<!:/)(?!(?<=<)/\w+>)|(?<=\s-[A-Za-z])|(?<=\\[nt]))"
_ENDS = r"(?![\w-]|\.\w)"
_ELIDED = "…"


class LocalPaths:
    """Without a repository, only the home directory is known."""

    def __init__(self, repository: Repository | None = None) -> None:
        self._repository = repository

    def clean(self, text: str) -> str:
        """`text` as it may be committed: redacted, and its paths relative to the root or else to `~`."""
        from historian.protocols.text.redaction import redact  # slow to load, and most readers never need it

        text = redact(text)
        return redact(self._shortened(text)) if self.appear_in(text) else text

    def clean_entry(self, entry: C) -> C:
        """`clean` for every field."""
        from historian.protocols.text.redaction import redact_model

        has_paths = self.appear_in(entry.model_dump_json())
        cleaned = redact_model(entry, self.clean) if has_paths else redact_model(entry)
        source = portable_source(cleaned.source)
        return cleaned if source == cleaned.source else cleaned.model_copy(update={"source": source})

    def appear_in(self, text: str) -> bool:
        """A quick look at text or JSON, which errs towards yes."""
        return self._cue.search(text) is not None

    def _shortened(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            if not found["folder"]:
                return _ELIDED
            if found["folder"] in self._roots:
                return "" if found["slash"] else "./"
            return "~/" if found[0].endswith("/") else "~"

        return self._pattern.sub(short, text)

    @cached_property
    def _roots(self) -> set[str]:
        """Every work tree, since they share one ledger, also as it is spelt through a symbolic link."""
        if not (repository := self._repository):
            return set()
        common, roots = repository.common_dir, {repository.root}
        if common.name == ".git":
            roots.add(common.parent)
        for pointer in common.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                git_file = pointer.parent / os.fsdecode(pointer.read_bytes().rstrip(b"\n"))
                roots.add(Path(os.path.normpath(git_file)).parent)
        here = Path(repository.env.get("PWD", "/"))
        for link in (Path.home(), Path("/tmp"), Path("/var"), here, *here.parents):
            target = Path(os.path.realpath(link))
            roots |= {link / root.relative_to(target) for root in roots if root.is_relative_to(target)}
        return {str(root) for root in roots if root.is_absolute() and root.name}

    @cached_property
    def _folders(self) -> list[str]:
        """The longest first, so that a work tree wins over the home directory that it lies in."""
        homes = {str(home) for home in (Path.home(), Path.home().resolve()) if home.name}
        return sorted(self._roots | homes, key=len, reverse=True)

    @cached_property
    def _cue(self) -> re.Pattern[str]:
        in_json = (json.dumps(folder, ensure_ascii=False)[1:-1] for folder in self._folders)
        spellings = {*self._folders, *in_json, *map(_dashed, self._folders)}
        return re.compile("|".join(map(re.escape, spellings)) or "(?!)")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        folders = "|".join(map(re.escape, self._folders))
        # Alone, the name of a folder at the top would read as a flag: -root.
        names = "|".join(
            rf"(?<![\w-])-{name}|(?<=projects/){name}" if "-" in name else f"(?<=/)-{name}"
            for name in map(_dashed, self._folders)
        )
        return re.compile(
            rf"{_STARTS}(?P<folder>{folders}){_ENDS}(?:(?P<slash>/)(?=[\w@$*\[{{(]|\.\w)|/?)"
            rf"|(?:{names})(?![A-Za-z0-9])[\w-]*"
        )


def portable_source(source: str) -> str:
    """Where a file's path would tell of the machine's folders, only its name."""
    if "/" not in source:
        return source
    path = PurePosixPath(source)
    spells_a_path = any(part.startswith(("-", _ELIDED)) for part in path.parent.parts)
    return path.name if path.is_absolute() or spells_a_path else source


def _dashed(folder: str) -> str:
    """As coding agents name a project's folder of transcripts, without the first dash: home-me-project."""
    return re.sub(r"[^a-zA-Z0-9]", "-", folder)[1:]
