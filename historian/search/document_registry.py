"""Which paths were imported and which ids they got. It loads no parser, since every command checks it."""

from contextlib import suppress

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import Model
from historian.search import document_files
from historian.search.copies import digest
from historian.storage.files import read_state, write_atomically

READINGS = "document-readings.json"
_REGISTRY = "documents.json"
_READER = 2  # raise it when documents are read differently, so that imported ones are read again


class Registry(Model):
    format: int = 1
    paths: tuple[str, ...] = ()
    ids: dict[str, str] = {}  # noqa: RUF012  by key; an id is never given out again


def load(repository: Repository) -> Registry:
    remedy = "It is damaged. Delete it, and import the documents again."
    return read_state(repository.state_dir / _REGISTRY, Registry, remedy) or Registry()


def save(repository: Repository, registry: Registry) -> None:
    write_atomically(repository.state_dir / _REGISTRY, registry.model_dump_json().encode())


def signature(repository: Repository) -> str:
    """Changes when the imported entries may have. It reads no document."""
    if not (repository.state_dir / _REGISTRY).exists():
        return ""
    marks: list[str] = []
    for place in [
        *(repository.root / path for path in load(repository).paths),
        repository.state_dir / READINGS,
    ]:
        with suppress(HistorianError, OSError):
            marks += document_files.stamps(place)
    return digest("\n".join([str(_READER), *marks])) if marks else ""
