"""The three kinds of request on the socket: an event, a forwarded hook, and the commands' own."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from historian.hook_client import WAITED, socket_path
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Reply, decode_event
from historian.search import scores
from historian.sidecar.conversation import needs_session
from historian.sidecar.git_hooks import run_hook
from historian.sidecar.intake import HookRequest, UnreadablePayload, announces_commit, translate
from historian.sidecar.service import Service
from historian.storage.faults import unread_payloads
from historian.workspace import Workspace

if TYPE_CHECKING:
    from historian.sidecar.mod_pipe import ModPipe

_UPDATE_AFTER = ("session_start", "turn_end", "decision")
_FRAME_COUNTS = {b"ping": 1, b"meaning": 2, b"unread": 2, b"hook": 5}
_NOT_STORED = Reply(error="the sidecar could not store the event", retry=True)

Frames = list[bytes]


def answer_all(service: Service, requests: Iterable[Frames]) -> Iterator[Frames]:
    """The replies, in order. Routine events that arrive together are stored in one transaction."""
    routine: list[Event] = []
    for request in map(_decoded, requests):
        if isinstance(request, Event) and not needs_session(request):
            routine.append(request)
            continue
        yield from _events(service, routine)
        routine = []
        if isinstance(request, Event):
            yield from _events(service, [request])
        elif isinstance(request, Reply):
            yield _encoded(request)
        else:
            yield _command(service, request)
    yield from _events(service, routine)


def refusal(frames: Frames) -> Frames:
    """Not acknowledged, so the sender spools it or tries again."""
    return [b"down", b""] if frames[0] in (b"stop", *_FRAME_COUNTS) else _encoded(_NOT_STORED)


def _decoded(frames: Frames) -> Frames | Event | Reply:
    """A private request as it came, an event, or the reply to what is neither."""
    if _FRAME_COUNTS.get(frames[0]) == len(frames):
        return frames
    try:
        return decode_event(frames[-1])
    except HistorianError as error:
        return Reply(error=str(error))


def _encoded(reply: Reply) -> Frames:
    return [reply.model_dump_json().encode()]


def _events(service: Service, events: list[Event]) -> list[Frames]:
    if not events:
        return []
    with service.lock:
        try:
            service.deliver_spool()
            replies = service.handle(events)
            if events[0].type in _UPDATE_AFTER:
                service.update_in_background(service.worktrees.around(events[0].cwd).repository.root)
        except Exception as error:
            _report(service, error)
            replies = [_NOT_STORED] * len(events)
    return list(map(_encoded, replies))


def _command(service: Service, frames: Frames) -> Frames:
    with service.lock:
        try:
            if frames == [b"ping"]:
                return [b"ok", json.dumps(_status(service)).encode()]
            if frames[0] == b"meaning":
                return _rank(service, scores.Question(*json.loads(frames[1]))) or refusal(frames)
            if frames[0] == b"unread":
                unread = service.judging.jobs.count("live", frames[1].decode(errors="replace"))
                return [b"ok", b"%d" % (unread if frames[1] else not service.has_graph())]
            return _hook(service, HookRequest.decode(frames))
        except Exception as error:
            _report(service, error)
            return refusal(frames)


def _report(service: Service, error: Exception) -> None:
    service.report(error)
    if isinstance(error, sqlite3.DatabaseError):
        service.reopen_journal()


def _status(service: Service) -> dict[str, object]:
    judge = None
    with suppress(HistorianError):  # a bad setting is no reason to look dead
        service.worktrees.reload()
        judge = service.worktrees.around("").repository.settings.judge
    socket = f"ipc://{os.fsdecode(socket_path(str(service.state_dir)))}"
    return {
        "pid": os.getpid(),
        "socket": socket,
        "busy": service.busy,
        "build": service.build,
        "judge": judge,
    }


def _rank(service: Service, question: scores.Question) -> Frames:
    service.worktrees.reload()
    workspace = service.worktrees.around(question.root)
    workspace.history.refresh_pending()
    answer = scores.answer_quickly(workspace.repository, workspace.history, question)
    return [b"ok", json.dumps(answer).encode()] if answer else []


def _hook(service: Service, request: HookRequest) -> Frames:
    if request.arguments[0] == "git":
        return [b"ok", _git_hook(service, request)]
    if request.arguments[0] == "judge":
        return [b"ok", _mod_pipe(service).answer(request)]
    try:
        translation = translate(request)
    except UnreadablePayload as error:
        unread_payloads(service.state_dir).report(str(error))
        return [b"ok", b""]
    service.deliver_spool()
    replies, is_live = [], request.is_awaited()
    for event in translation.events:
        workspace = service.worktrees.around(event.cwd, otherwise=request.root)
        if announces_commit(event) and (hold := _before_commit(service, workspace, request, event)):
            return hold
        root = workspace.repository.root
        (reply,) = service.handle([event.model_copy(update={"cwd": str(root)})], is_live)
        replies.append(reply)
        if event.type in _UPDATE_AFTER:
            service.update_in_background(root)
    if request.is_awaited():
        return [b"ok", translation.output(replies)]
    for event, reply in zip(translation.events, replies, strict=True):
        service.tell_later(event.session, reply)
    # If the hook is still there, it advises by itself and takes what is owed.
    return [b"ok", translation.output([])] if is_live else [b"down", b""]


def _before_commit(service: Service, workspace: Workspace, request: HookRequest, event: Event) -> Frames:
    """A check-in cannot come later, so the hook is to wait for the graph, or for the judge to read the turn.

    With the `client` judge, the mod has waited already.
    """
    if request.stamp.endswith(WAITED):
        return []
    if not request.is_awaited():
        return [b"down", b""]  # the hook sends it again
    if workspace.repository.settings.calls_model and service.judging.before_commit(workspace, event):
        return [b"wait", event.session.encode()]
    return [b"wait", b""] if event.attended and not service.has_graph() else []


@cache
def _mod_pipe(service: Service) -> "ModPipe":
    from historian.sidecar.mod_pipe import ModPipe  # late: only the `client` judge needs it

    return ModPipe(service)


def _git_hook(service: Service, request: HookRequest) -> bytes:
    _, name, *arguments = request.arguments
    if not request.is_awaited():
        raise HistorianError(f"git's {name} hook waited too long for the sidecar, and went on alone")
    service.worktrees.reload()
    workspace = service.worktrees.around(str(request.root))
    message = run_hook(
        workspace.repository.with_environment(request.env), workspace.ledger, name, arguments, request.payload
    )
    if name.startswith("post-"):
        service.update_in_background(request.root)
    return f"{message.rstrip()}\n".encode() if message else b""
