"""Where this installation came from, as an address that is fit to commit."""

import json
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from historian.git.repository import Repository
from historian.protocols.clients.shared_commands import ADDRESS
from historian.protocols.errors import HistorianError
from historian.protocols.text.redaction import redact

_NAMED_HOST = re.compile(r"(?:[a-z0-9-]+\.)+(?!local$|localhost$|localdomain$)[a-z]+")


def address() -> str:
    """Of the git repository, also behind a local clone. Empty for an archive or a package registry."""
    with suppress(PackageNotFoundError, HistorianError, OSError, ValueError, KeyError):
        record = json.loads(distribution("historian-sidecar").read_text("direct_url.json") or "{}")
        url = urlsplit(record["url"])
        if url.scheme == "file" and (clone := Path(unquote(url.path))).joinpath(".git").exists():
            return for_others(Repository.discover(clone).git("config", "remote.origin.url", check=False))
        return for_others(record["url"]) if "vcs_info" in record else ""
    return ""


def for_others(remote: str) -> str:
    """Without a login. Empty if it would mean nothing on another machine."""
    with suppress(ValueError):
        url = urlsplit(re.sub(r"^(git@[^/:]+):/?", r"ssh://\1/", remote))
        user = "git@" if (url.scheme, url.username) == ("ssh", "git") else ""
        plain = f"{url.scheme}://{user}{url.hostname}{f':{url.port}' if url.port else ''}{url.path}"
        if _NAMED_HOST.fullmatch(url.hostname or "") and re.fullmatch(ADDRESS, plain):
            return plain if redact(plain) == plain else ""
    return ""
