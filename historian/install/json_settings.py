"""Adding to a client's JSON settings, and taking out exactly what was added."""

import json
import re
from typing import Any

from historian.install import json_text
from historian.protocols.clients.adapter import Json
from historian.protocols.errors import FormatError, HistorianError

_OUR_KEY = "historian"
_OUR_HOOK = re.compile(r"historian\.hook_client|historian hook [a-z-]+ .*\|\| true")


def parse(data: bytes, name: str, comments: bool = True) -> Json:
    """`comments` is false for a client that would pass over a file that has any."""
    try:
        text = data.decode("utf-8-sig")
        text = json_text.without_comments(text) if comments else text
        document = json.loads(text) if text.strip() else {}
    except UnicodeDecodeError as error:
        raise FormatError("not UTF-8 text", data.count(b"\n", 0, error.start) + 1, name) from None
    except json.JSONDecodeError as error:
        raise FormatError(f"not valid JSON ({error.msg}); nothing was changed", error.lineno, name) from None
    except (RecursionError, ValueError):
        raise FormatError(
            "too deeply nested, or a number is too long; nothing was changed", 1, name
        ) from None
    if not isinstance(document, dict):
        raise FormatError("expected a JSON object; nothing was changed", 1, name)
    return document


def dump(document: Json, like: bytes) -> bytes:
    return json_text.rewritten(like.decode(), document).encode(errors="backslashreplace")


def essence(data: bytes, name: str) -> tuple[Json, list[str]]:
    """What a user would miss if it were lost: the settings that are not empty, and the comments."""
    return _without_empty(parse(data, name)), json_text.comments(data.decode())


def merge(document: Json, fragment: Json, name: str) -> Json:
    """Merge in place. Returns the part of `fragment` that was not there before."""
    added: Json = {}
    for key, value in fragment.items():
        present = document.get(key)
        if present is None or key == _OUR_KEY:
            document[key], added[key] = json.loads(json.dumps(value)), value
        elif isinstance(value, dict | list) and type(present) is not type(value):
            kind = "an object" if isinstance(value, dict) else "a list"
            raise HistorianError(f"{name}: `{key}` should be {kind}; nothing was changed")
        elif isinstance(value, dict):
            added[key] = merge(present, value, name)
        elif isinstance(value, list):
            # Another installation's hook, in a copied file, would make everything happen twice.
            kept = [item for item in present if not _is_only_ours(item)]
            added[key] = [item for item in value if item not in kept]
            document[key] = kept + added[key]
    return added


def unmerge(document: Json, added: Json) -> None:
    for key, value in added.items():
        present = document.get(key)
        if key == _OUR_KEY or (present == value and value):
            document.pop(key, None)
        elif isinstance(value, dict) and isinstance(present, dict):
            unmerge(present, value)
            if not present:
                del document[key]
        elif isinstance(value, list) and isinstance(present, list):
            document[key] = [item for item in present if item not in value]


def contains(document: Any, fragment: Any) -> bool:
    if isinstance(fragment, dict):
        return isinstance(document, dict) and all(
            key in document
            and (document[key] == value if key == _OUR_KEY else contains(document[key], value))
            for key, value in fragment.items()
        )
    if isinstance(fragment, list):
        return isinstance(document, list) and all(item in document for item in fragment)
    return True  # a plain value that the user set stands


def _without_empty(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    pruned = {key: _without_empty(each) for key, each in value.items()}
    return {key: each for key, each in pruned.items() if each not in ({}, [])}


def _is_only_ours(item: Any) -> bool:
    handlers = item.get("hooks") if isinstance(item, dict) else None
    return all(
        _OUR_HOOK.search(json.dumps(each))
        for each in (handlers if isinstance(handlers, list) and handlers else [item])
    )
