"""What a hook runs: forward bytes to the sidecar, print its reply, and never fail.

It starts on every prompt, tool call and commit, so it uses only built-in modules and speaks
just enough ZMTP 3.0 to talk to a ZeroMQ ROUTER. Importing pyzmq would cost four times as much.
"""

import _socket
import posix
import sys
import time

from historian import locate

DEADLINE_SECONDS = 2.0
GIT_DEADLINE_SECONDS = 5.0
MOD_DEADLINE_SECONDS = 20.0
COMMIT_WAIT_SECONDS = 7.0  # for the judge; clients end a hook after 10
WAITED = "w"  # ends the stamp of a request that is sent again after that wait
MAX_PAYLOAD = 8 * 1024 * 1024

_GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48)
_READY = b"\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"
_MORE, _LONG, _COMMAND = 1, 2, 4
_PRIVATE = (b"KEY", b"TOKEN", b"SECRET", b"PASSWORD")


def main(arguments: list[str]) -> int:
    """`CLIENT [FOLDER]` for an agent's hook, `git HOOK [ARGUMENT...]` for git's, or `judge` for the mod."""
    try:
        _forward(arguments)
        if arguments == ["git", "pre-commit"]:
            _watch_commit()
    except BaseException as error:
        if sys.stderr:
            cause = error.strerror if isinstance(error, OSError) else ""
            sys.stderr.write(f"historian: hook skipped: {cause or 'it could not finish'}\n")
    if sys.flags.no_site and "site" not in sys.modules:  # only built-in modules were used
        exit_at_once()
    return 0


def exit_at_once() -> None:
    """Shutting the interpreter down in good order would add a fifth to a hook's time."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    finally:
        posix._exit(0)


def _watch_commit() -> None:
    found = locate.git_dirs(posix.getcwd())
    if found and posix.access(undo := f"{found[1]}/{locate.SCRATCH}/{locate.UNDO}", posix.F_OK):
        from historian.commit_watch import watch

        if process := watch(undo, f"{found[1]}/{locate.SCRATCH}/{locate.LOCK}"):
            # A new process, since a forked one must not use the databases that its parent opened.
            posix.execv(sys.executable, [*sys.orig_argv[:-1], "commit-refused", str(process)])


def _forward(arguments: list[str]) -> None:
    for_git = arguments[0] == "git"
    payload = b"" if for_git and arguments[1] not in ("post-rewrite", "pre-push") else _read_input()
    folder = arguments[1] if not for_git and arguments[1:] and arguments[1][:1] == "/" else posix.getcwd()
    found = locate.git_dirs(folder)
    if not found:
        return
    environment = b"\0".join(
        name + b"=" + value
        for name, value in posix.environ.items()
        if name[:4] == b"GIT_" or not any(word in name for word in _PRIVATE)
    )
    where = "\0".join([found[0], *arguments]).encode(errors="surrogateescape")
    request, state_dir = [b"hook", _stamp(), where, environment, payload], locate.state_dir(found[2])
    seconds = {"git": GIT_DEADLINE_SECONDS, "judge": MOD_DEADLINE_SECONDS}.get(arguments[0], DEADLINE_SECONDS)
    try:
        status, output = exchange(state_dir, request, seconds)
        if status == b"wait":
            status, output = send_when_ready(state_dir, request, output, COMMIT_WAIT_SECONDS)
    except (OSError, ValueError):
        status, output = b"down", b""
    if status == b"ok":
        (sys.stderr if for_git else sys.stdout).buffer.write(output)
        return
    import site

    if sys.flags.no_site:
        site.main()
    from historian.sidecar.fallback import finish_alone

    finish_alone(request)


def _stamp() -> bytes:
    return f"{time.time_ns()}-{posix.urandom(6).hex()}".encode()


def send_when_ready(state_dir: str, request: list[bytes], session: bytes, seconds: float) -> list[bytes]:
    """Wait until the judge has read a session's turns or, with no session, until the sidecar has started."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if exchange(state_dir, [b"unread", session], 1) == [b"ok", b"0"]:
                break
        except (OSError, ValueError):
            if session:
                raise
        time.sleep(0.05)
    request[1] = _stamp() + WAITED.encode()
    return exchange(state_dir, request, DEADLINE_SECONDS)


def _read_input() -> bytes:
    """Standard input, cut just past the limit. The rest is drained so that the writer is not broken."""
    payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    deadline = time.monotonic() + DEADLINE_SECONDS / 4
    while len(payload) > MAX_PAYLOAD and time.monotonic() < deadline and sys.stdin.buffer.read(1 << 20):
        pass
    return payload


def socket_path(state_dir: str) -> bytes:
    """Where this repository's sidecar listens. Raises OSError or ValueError if that is not known."""
    _format, _pid, path, inode = locate.read(f"{state_dir}/address").split(b"\n")[:4]
    # A copied repository carries the original's address, and after a reboot anyone may own the path.
    if int(inode) != posix.stat(state_dir).st_ino or posix.stat(path).st_uid != posix.getuid():
        raise ConnectionRefusedError
    return path


def exchange(state_dir: str, frames: list[bytes], seconds: float) -> list[bytes]:
    """One request and its reply. Raises OSError or ValueError if the sidecar does not answer in time."""
    deadline = time.monotonic() + seconds
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)

    def receive(size: int) -> bytes:
        data = b""
        while len(data) < size:
            connection.settimeout(max(deadline - time.monotonic(), 0.001))
            if not (piece := connection.recv(size - len(data))):
                raise ConnectionResetError
            data += piece
        return data

    def receive_frame() -> tuple[int, bytes]:
        flags = receive(1)[0]
        return flags, receive(int.from_bytes(receive(8 if flags & _LONG else 1)))

    try:
        connection.settimeout(seconds)
        connection.connect(socket_path(state_dir))
        connection.sendall(_GREETING + bytes([_COMMAND, len(_READY)]) + _READY)
        receive(len(_GREETING))
        receive_frame()
        last = len(frames) - 1
        connection.sendall(
            b"".join(
                bytes([_LONG | (number < last)]) + len(frame).to_bytes(8) + frame
                for number, frame in enumerate(frames)
            )
        )
        reply, flags = [], _MORE
        while flags & _MORE:
            flags, frame = receive_frame()
            reply.append(frame)
        return reply
    finally:
        connection.close()
