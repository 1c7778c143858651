"""What is malformed, huge or unknown is refused with its cause, and the sidecar goes on."""

import json
import sys

import pytest
import zmq

from historian.hook_client import MAX_PAYLOAD
from historian.protocols.events import MAX_EVENT_BYTES, Reply
from historian.sidecar import control
from tests.support.sidecar import prompts, send, state_dir
from tests.support.tiers import first_quick

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PAYLOADS = [
    "",
    "not json",
    "[]",
    "[" * 100_000,
    '{"hook_event_name": "FromTheFuture", "session_id": "s"}',
    '{"hook_event_name": "PostToolUse", "session_id": 7, "tool_name": [], "tool_input": "x"}',
    '{"hook_event_name": "Stop", "session_id": "s", "cwd": "\\u0000", "transcript_path": "/dev/zero"}',
    '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "half \\ud83d"}',
    json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "x" * MAX_PAYLOAD}),
]


def hook(project, payload, client="claude-code"):
    return project.historian("hook", client, input=payload, check=False)


@pytest.mark.parametrize("sidecar", first_quick("start", "stop"))
def test_no_payload_fails_a_hook(wired, sidecar):
    for payload in PAYLOADS:
        wired.historian(sidecar)
        done = hook(wired, payload)
        assert (done.returncode, done.stdout) == (0, ""), payload[:80]
    assert hook(wired, "{}", client="unheard-of").returncode == 0
    assert "Some capture was lost" in wired.historian("doctor", check=False).stdout


def test_a_hook_outside_a_repository_is_silent(project, tmp_path):
    command = f"cd {tmp_path} && {sys.executable} -I -m historian hook claude-code"
    done = project.run("sh", "-c", command, input="{}")
    assert done.stdout + done.stderr == ""


def test_emit_names_each_bad_line_and_delivers_the_rest(running):
    lines = [
        '{"type": "prompt", "id": "1", "text": "First"}',
        '{"type": "prompt", "id": "1", "text": "First"}',
        '{"type": "prompt", "version": 2}',
        '{"type": "decision"}',
        json.dumps({"type": "prompt", "text": "x" * MAX_EVENT_BYTES}),
        '{"type": "prompt", "text": "Last", "from_the_future": 1}',
    ]
    done = running.historian("emit", input="\n".join(lines), check=False)
    assert done.returncode == 1
    version, missing, huge = done.stderr.splitlines()
    assert "line 3: version" in version and "needs `decision`" in missing and "larger than" in huge
    assert prompts(running) == ["First", "Last"]


@pytest.mark.slow
def test_stray_frames_on_the_socket_are_refused(running):
    first = control.ping(state_dir(running))
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.setsockopt(zmq.RCVTIMEO, 60_000)
        socket.connect(first["socket"])
        for frames in ([b""], [b"\xff"], [b"hook"], [b"", b""], [b"a", b"b", b"c"]):
            socket.send_multipart(frames)
            assert Reply.model_validate_json(socket.recv_multipart()[-1]).error
        socket.send_multipart([b"hook", b"", b"", b"", b""])
        assert socket.recv_multipart()[0] == b"down"
    assert not send(running, type="prompt", text="Still here").error
    assert control.ping(state_dir(running))["pid"] == first["pid"]


@pytest.mark.slow
def test_a_secret_reaches_no_file(wired):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": f"Use {SECRET} for this"}
    hook(wired, json.dumps(payload))  # spooled
    wired.wait_until_idle()
    hook(wired, json.dumps(payload))
    send(wired, type="decision", decision={"title": "Use a token", "why": f"{SECRET} works"})
    wired.commit("Token", {"a.py": ""})
    wired.historian("stop")
    assert len(prompts(wired)) == 2
    for file in wired.root.rglob("*"):
        assert not file.is_file() or SECRET.encode() not in file.read_bytes(), file
    assert SECRET not in wired.git("log", "-p")
