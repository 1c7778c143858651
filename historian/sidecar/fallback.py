"""What a hook does when no sidecar answers: it spools, starts one, and does what cannot wait.

Each kind of hook imports only what it uses, since the user is waiting.
"""

import os
import signal
import sqlite3
import sys
import time
from contextlib import suppress
from pathlib import Path

from historian.hook_client import (
    COMMIT_WAIT_SECONDS,
    MOD_DEADLINE_SECONDS,
    WAITED,
    exchange,
    exit_at_once,
    send_when_ready,
)
from historian.protocols.errors import HistorianError, in_words
from historian.protocols.events import Event, Reply
from historian.protocols.text.redaction import redact
from historian.sidecar import control, log_edits
from historian.sidecar.chat_commands import off_the_record
from historian.sidecar.intake import HookRequest, UnreadablePayload, announces_commit, redacted, translate
from historian.storage.faults import Faults, unread_payloads
from historian.storage.pauses import Pauses
from historian.storage.spool import Spool
from historian.workspace import Workspace

ALONE_SECONDS = 4
GIT_ALONE_SECONDS = 10
_SECONDS_AFTER_THE_MODEL = 1.5
_UNEXPECTED = "something went wrong inside Historian. `historian doctor` checks the set-up"


class OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up mistakes it for its own failure."""


def finish_alone(frames: list[bytes]) -> None:
    request = HookRequest.decode(frames)
    workspace = Workspace.discover(request.root)
    if request.arguments[0] == "judge":
        return _for_mod(frames, workspace)
    for_git = request.arguments[0] == "git"
    if not for_git and _has_checked_in(frames, workspace):
        return None
    request = HookRequest.decode(frames)
    signal.signal(signal.SIGALRM, _out_of_time)
    signal.alarm(GIT_ALONE_SECONDS if for_git else ALONE_SECONDS)
    try:
        (_git_hook if for_git else _agent_hook)(request, workspace)
    except UnreadablePayload as error:
        unread_payloads(workspace.repository.state_dir).report(str(error))
    except (Exception, OutOfTime) as error:
        from historian.workspace.read_only import explained

        known = explained(error) if isinstance(error, Exception) else error
        is_expected = isinstance(known, HistorianError | OSError | sqlite3.Error | OutOfTime)
        cause = redact(in_words(known)) if is_expected else _UNEXPECTED
        print(f"historian: hook skipped: {cause}", file=sys.stderr)
        Faults(workspace.repository.state_dir).report(cause)
    finally:
        signal.alarm(0)


def _for_mod(frames: list[bytes], workspace: Workspace) -> None:
    """The mod can wait for a sidecar to start. What it brings may be sent twice, and counts once."""
    if workspace.repository.settings.judge == "client":
        control.start(workspace.repository)
        status, output = exchange(str(workspace.repository.state_dir), frames, MOD_DEADLINE_SECONDS)
        sys.stdout.buffer.write(output if status == b"ok" else b"")


def _has_checked_in(frames: list[bytes], workspace: Workspace) -> bool:
    """Before a commit of unreviewed entries, wait for a sidecar: the check-in cannot come later."""
    request, repository = HookRequest.decode(frames), workspace.repository
    if b"commit" not in request.payload or request.stamp.endswith(WAITED):
        return False
    from historian.commits import pending

    with suppress(HistorianError, OSError, ValueError, sqlite3.Error):
        if any(announces_commit(event) and event.attended for event in translate(request).events) and (
            repository.settings.check_ins
            and any(not entry.confirmed for entry in pending.committable(repository, workspace.ledger))
        ):
            control.launch(repository)
            left = COMMIT_WAIT_SECONDS - (time.time() - request.sent)
            status, output = send_when_ready(str(repository.state_dir), frames, b"", left)
            sys.stdout.buffer.write(output if status == b"ok" else b"")
            return status == b"ok"
    return False


def _out_of_time(*_: object) -> None:
    raise OutOfTime("it took too long, and was stopped so as not to hold you up")


def _git_hook(request: HookRequest, workspace: Workspace) -> None:
    from historian.sidecar.git_hooks import run_hook
    from historian.workspace import read_only

    if repository := read_only.locked_repository():
        raise read_only.refusal(repository)
    _, name, *arguments = request.arguments
    if message := run_hook(
        workspace.repository.with_environment(dict(os.environ)),
        workspace.ledger,
        name,
        arguments,
        request.payload,
    ):
        print(message.rstrip(), file=sys.stderr)


def _agent_hook(request: HookRequest, workspace: Workspace) -> None:
    translation, state_dir = translate(request), workspace.repository.state_dir
    replies = []
    for event in translation.events:
        _watch_log(event, workspace)
        reply = off_the_record(event, Pauses(state_dir))
        if not reply:
            Spool(state_dir).add(redacted(event))
            with suppress(OSError):
                control.launch(workspace.repository)
            # Clients wait only a moment at exit, and there is no advice to give then.
            reply = Reply() if event.type == "session_end" else _advice(event, workspace)
        if event.type in ("session_start", "session_end"):
            from historian.sidecar import left_pending

            reply = left_pending.added_to(reply, workspace) if left_pending.is_due(event) else reply
        replies.append(reply)
    sys.stdout.buffer.write(translation.output(replies))
    if (related := sys.modules.get("historian.advice.related")) and related.is_loading():
        exit_at_once()  # the model's library can crash if the interpreter shuts down around it


def _watch_log(event: Event, home: Workspace) -> None:
    if (folder := log_edits.folder_to_watch(event)) is not None:
        with suppress(HistorianError, OSError, sqlite3.Error):  # the event must still be spooled
            there = Workspace.discover(Path(folder))
            log_edits.watch(
                event, there if there.repository.common_dir == home.repository.common_dir else home
            )


def _advice(event: Event, workspace: Workspace) -> Reply:
    from historian.sidecar.advice import advise

    workspace.history.refresh_pending()
    spare = signal.getitimer(signal.ITIMER_REAL)[0] - _SECONDS_AFTER_THE_MODEL
    reply = advise(redacted(event), workspace, seconds=max(spare, 0))
    return reply if event.attended else Reply(context=reply.context)
