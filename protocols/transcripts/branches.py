"""Finds the rewinds in a Claude Code transcript, whose lines form a tree through `parentUuid`.

A rewind writes nothing itself. It shows when the next prompt has the parent of an earlier prompt.
Parallel tool results, retries and subagents branch too, but never from one prompt to another.
"""

import re
from typing import NamedTuple

from pydantic import BaseModel

from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.transcripts.records import Json, as_dict, as_str, parse_record, text_of

MAX_PROMPTS = 200  # how far back a rewind is noticed
_MAX_DETOURS = 40
_MAX_ID = 80
_PARENT = re.compile(r'"parentUuid":\s*(?:null|"([^"]*)")')
_ROOT = ""
# A local command, and the prompt with which an approved plan starts again in an emptied context.
_NEVER_REWINDS = ("<command-name>", "Implement the following plan:")


class Opening(NamedTuple):
    """A line to which the conversation can be rewound."""

    uuid: str
    parent: str
    text: str  # as typed
    prompt_id: str  # as its hook had it, if that is known
    may_rewind: bool


class Branches(BaseModel):
    """The conversation as it stands, in bounded memory."""

    session: str = ""
    path: dict[str, tuple[str, int]] = {}  # by parent, oldest first: an opening's uuid and its place
    # Lines such as `/model`, which may stand between a rewind and the next prompt, with where they branched.
    detours: dict[str, str] = {}
    chained: bool = False  # some line has named a parent

    def read(self, line: str) -> Opening | None:
        """Takes every line in order. Only the few that matter are parsed."""
        if not (found := _PARENT.search(line)):
            return None
        self.chained = self.chained or bool(found[1])
        branches_off = not found[1] or found[1] in self.path or found[1] in self.detours
        if not (branches_off or '"user"' in line) or '"tool_result"' in line:
            return None
        record = parse_record(line)
        uuid, parent = (as_str(record.get(name))[:_MAX_ID] for name in ("uuid", "parentUuid"))
        if not uuid or record.get("isSidechain") or record.get("type") in ("assistant", "progress"):
            return None
        if (session := as_str(record.get("sessionId"))[:_MAX_ID]) != self.session:
            self.session, self.path, self.detours, self.chained = session, {}, {}, bool(parent)
        if record.get("subtype") == "compact_boundary" or record.get("isCompactSummary"):
            self.path.pop(_ROOT, None)  # from here on, a line without a parent only continues
            return None
        parent = self.detours.get(parent, parent)
        opening = _opening(record, uuid, parent) if record.get("type") == "user" else None
        if parent not in self.path:
            return opening
        if self.path[parent][0] == uuid:  # written a second time
            return None
        if opening and opening.may_rewind and self.chained:
            return opening
        if parent:
            self.detours = dict([*self.detours.items(), (uuid, parent)][-_MAX_DETOURS:])
        return None

    def add(self, opening: Opening, place: int) -> list[int]:
        """Returns the places of the openings that it abandons, oldest first."""
        abandoned = []
        while opening.parent in self.path:
            abandoned.append(self.path.popitem()[1][1])
        self.path[opening.parent] = opening.uuid, place
        if len(self.path) > MAX_PROMPTS:
            del self.path[next(iter(self.path))]
        if opening.may_rewind:
            self.detours = {}
        return abandoned[::-1]


def _opening(record: Json, uuid: str, parent: str) -> Opening:
    content = text_of(as_dict(record.get("message")).get("content")).lstrip()
    by_person = not record.get("isMeta") and as_dict(record.get("origin")).get("kind", "human") == "human"
    text = typed_text(content) if by_person else ""
    # It was typed while the agent worked, so not after a rewind, and its hook had the running turn's id.
    queued = record.get("promptSource") == "queued"
    begins_turn = content.startswith("<bash-input>") or (text and not content.startswith(_NEVER_REWINDS))
    prompt_id = "" if queued else as_str(record.get("promptId"))
    return Opening(uuid, parent, text, prompt_id, bool(begins_turn and not queued))
