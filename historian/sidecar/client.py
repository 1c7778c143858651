"""Sends events to the sidecar, and spools them when it does not acknowledge."""

import os
import time
from contextlib import suppress

import zmq

from historian.git.repository import Repository
from historian.hook_client import socket_path
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Reply
from historian.sidecar import control
from historian.sidecar.chat_commands import off_the_record, on_the_record
from historian.sidecar.intake import redacted
from historian.storage.pauses import Pauses
from historian.storage.spool import Spool

REPLY_SECONDS = 10
SPOOL_SECONDS = 60
_POLL_MS = 100


class Sender:
    """Starts the sidecar when there is none. If that fails too, it only spools for a while."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._spool_until = 0.0

    def send(self, event: Event) -> Reply:
        event = event.model_copy(update={"cwd": event.cwd or str(self._repository.root)})
        if time.monotonic() >= self._spool_until:
            if reply := self._try(event) or self._try_after_start(event):
                return reply
            self._spool_until = time.monotonic() + SPOOL_SECONDS
        state_dir = self._repository.state_dir
        if reply := off_the_record(event, Pauses(state_dir)):
            return reply
        Spool(state_dir).add(redacted(event))
        return on_the_record(event).model_copy(update={"spooled": True})

    def _try(self, event: Event) -> Reply | None:
        with suppress(OSError, ValueError, zmq.ZMQError):
            reply = Reply.model_validate_json(self._exchange(event.encode()))
            return None if reply.retry else reply
        return None

    def _try_after_start(self, event: Event) -> Reply | None:
        with suppress(HistorianError, OSError):
            control.start(self._repository)
            return self._try(event)
        return None

    def _exchange(self, request: bytes) -> bytes:
        """On a socket of its own, so that a late reply is never taken for the next event's."""
        state_dir, deadline = self._repository.state_dir, time.monotonic() + REPLY_SECONDS
        path = socket_path(str(state_dir))
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        with socket:
            socket.linger = 0
            socket.connect(f"ipc://{os.fsdecode(path)}")
            socket.send(request)
            while not socket.poll(_POLL_MS):
                # ZeroMQ says nothing when its peer is gone.
                gone = not control.holder(state_dir) or socket_path(str(state_dir)) != path
                if gone or time.monotonic() > deadline:
                    raise TimeoutError
            return socket.recv()
