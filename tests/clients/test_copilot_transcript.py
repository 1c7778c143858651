"""Copilot writes its transcript in batches, so a commit's hook waits for the batch that reaches it."""

import json

import pytest

from historian.protocols.clients import copilot
from historian.protocols.clients.hook import Hook
from historian.sidecar import surroundings

COMMIT = 'git commit -m "Café"'


def note(kind, command):
    data = {"hookType": "preToolUse", "input": {"toolCalls": [{"args": {"command": command}}]}}
    return json.dumps({"type": f"hook.{kind}", "data": data}, separators=(",", ":"), ensure_ascii=False)


@pytest.mark.parametrize(
    "written",
    [[], [note("start", "ls")], [note("start", COMMIT), note("end", COMMIT)]],
    ids=["no file yet", "an earlier call", "the same commit before"],
)
def test_a_commit_waits_for_its_own_batch_and_no_longer(tmp_path, monkeypatch, written):
    transcript = tmp_path / "session-state/one/events.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.with_name("workspace.yaml").write_text("id: one\n")
    if written:
        transcript.write_text("\n".join([*written, ""]), encoding="utf-8")
    batches = [note("end", "ls"), note("start", COMMIT), "never waited for"]

    def write_next_batch(seconds):
        with transcript.open("a", encoding="utf-8") as file:
            print(batches.pop(0), file=file)

    monkeypatch.setattr(surroundings.time, "sleep", write_next_batch)
    payload = {
        "sessionId": "one",
        "timestamp": 1798628305939,
        "toolName": "bash",
        "toolArgs": {"command": COMMIT},
    }
    around = surroundings.Surroundings("copilot", [""])
    (event,) = copilot.events(Hook(payload, {"COPILOT_HOME": str(tmp_path)}, around))
    assert (event.call.command, batches) == (COMMIT, ["never waited for"])
