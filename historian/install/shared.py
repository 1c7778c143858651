"""The team's wiring: files that are committed. Only `init --shared` and `uninstall --shared` change them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from historian.git.repository import Repository
from historian.install import settings_files
from historian.install.client_files import FileEdit, is_tracked, merged, read, read_text, undone, write
from historian.protocols import slash_command
from historian.protocols.clients import shared_commands
from historian.protocols.clients.adapter import Json, OwnFile, Part, Site, TomlTable
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.clients.shared_commands import MARK
from historian.protocols.errors import HistorianError
from historian.storage.receipts import Receipt


def clients(repository: Repository) -> list[str]:
    """Those that the team's files in this work tree wire."""
    return [client for client in ADAPTERS if _present(repository, client)]


def paths(repository: Repository, names: Iterable[str]) -> list[str]:
    return [part.path for client in names for part in _present(repository, client)]


def plan(repository: Repository, names: Sequence[str], personal: Mapping[str, Receipt]) -> list[FileEdit]:
    """What sharing these clients would write, after taking out what `personal` says that `init` added."""
    from historian.install import origin  # slow to load, and git's hooks never need it

    texts = "".join(_text(repository, path) for path in paths(repository, ADAPTERS))
    address, changes = shared_commands.address_in(texts) or origin.address(), []
    for part in (part for client in names for part in _parts(repository, client, address)):
        if not repository.relative(str((repository.root / part.path).resolve())):
            raise HistorianError(f"{part.path} leads out of the repository; nothing was changed")
        receipt = personal.get(part.path)
        data = undone(repository, part.path, receipt).data if receipt else read(repository, part.path)
        if isinstance(part, OwnFile) and data and not _is_ours(_text(repository, part.path)):
            raise HistorianError(f"{part.path} is not Historian's. Rename it; nothing was changed")
        changes.append(merged(data, part, None)._replace(receipt=None))
    return changes


def remove(repository: Repository, names: Iterable[str]) -> list[str]:
    """Returns a line for each file that changed."""
    parts = [part for client in names for part in _present(repository, client)]
    changes = [FileEdit(part.path, _without(read(repository, part.path), part), None) for part in parts]
    return [line for change in changes if (line := write(repository, change))]


def uncommitted(repository: Repository) -> list[str]:
    """The team's files that HEAD lacks, or has otherwise."""
    return [
        path
        for path in _real_paths(repository)
        if repository.git("status", "--porcelain", "--untracked-files=all", "--ignored", "--", path)
    ]


def ignored(repository: Repository) -> list[str]:
    files = _real_paths(repository)
    return repository.git("check-ignore", "--", *files, check=False).splitlines() if files else []


def with_untracked_settings(repository: Repository) -> list[str]:
    """The team's files that git does not track yet, and that hold more than Historian's wiring."""
    parts = (part for client in ADAPTERS for part in _present(repository, client))
    new = (part for part in parts if not is_tracked(repository, part.path))
    return [part.path for part in new if _without(read(repository, part.path), part)]


def _real_paths(repository: Repository) -> list[str]:
    """Git does not follow links."""
    targets = ((repository.root / path).resolve() for path in paths(repository, ADAPTERS))
    return [path for target in targets if (path := repository.relative(str(target)))]


def _present(repository: Repository, client: str) -> list[Part]:
    """A slash command's file is the same for everyone, so it is the team's if another of the client's is."""
    found = [(part, _text(repository, part.path)) for part in _parts(repository, client)]
    if not any(MARK in text for _, text in found):
        return []
    return [part for part, text in found if MARK in text or (_is_command(part) and _is_ours(text))]


def _is_command(part: Part) -> bool:
    return isinstance(part, OwnFile) and MARK not in part.text


def _is_ours(text: str) -> bool:
    return bool(settings_files.OUR_HOOK.search(text)) or slash_command.DESCRIPTION in text


def _parts(repository: Repository, client: str, address: str = "") -> list[Part]:
    def advising_command(arguments: str, tell: Callable[[str], Json]) -> str:
        return shared_commands.hook_command(arguments, tell(shared_commands.how_to_install(address)))

    site = Site(
        root=repository.root,
        main_root=repository.root,
        env={},
        hook_command=lambda _, arguments: shared_commands.hook_command(arguments),
        mcp_command=lambda _: shared_commands.mcp_command(client),
        is_free=lambda _: True,
        read=partial(read_text, repository),
        judge="agent",  # so that no mod is among the parts
        advising_command=advising_command,
    )
    return ADAPTERS[client].wiring(site)


def _without(data: bytes | None, part: Part) -> bytes | None:
    """None if nothing else is in the file."""
    if isinstance(part, OwnFile) or not data:
        return None
    if isinstance(part, TomlTable):
        return settings_files.without_table(data) or None
    document = settings_files.parse(data, part.path)
    settings_files.merge(document, part.fragment, part.path)  # replaces hooks that are worded otherwise
    # A plain value, such as the format's version, stays for whatever else is in the file.
    plain = {key: value for key, value in part.fragment.items() if not isinstance(value, dict | list)}
    settings_files.unmerge(document, {k: v for k, v in part.fragment.items() if k not in plain})
    rest = settings_files.dump(document, data)
    return None if settings_files.user_content(rest, part.path) == (plain, []) else rest


def _text(repository: Repository, path: str) -> str:
    try:
        return (repository.root / path).read_text(errors="replace")
    except OSError:
        return ""
