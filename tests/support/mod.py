"""Stands in for Claude Code with its mod, in front of a sidecar that runs in the test's own process."""

import json
import os
from unittest.mock import patch

from historian.protocols.clients.claude_mod import HEARTBEAT
from historian.protocols.entry import new_token, now
from historian.sidecar import requests
from historian.sidecar.intake import HookRequest
from historian.sidecar.service import Service


def finding(title, evidence, reason="", **fields):
    claim = {"quote": reason, "text": reason and f"Stated: {reason}."}
    return {
        "evidence": [evidence],
        "status": "ACTIVE",
        "title": title,
        "reason": claim,
        "confidence": 0.9,
    } | fields


def verdict(*findings):
    return json.dumps({"findings": findings})


class Mod:
    def __init__(self, project, service=None, process=None):
        self.root, self.session, self.process = project.root, new_token(), process or os.getpid()
        self.service = service or Service(project.workspace().repository)
        self.service.update_in_background = lambda root: None  # it would outlive the test
        self.transcript = project.root.parent / f"{self.session}.jsonl"
        self.transcript.touch()
        self.usage, self.lines, self.asked, self.beats = {}, [], [], True

    def payload(self, name, **fields):
        known = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.root)}
        return {"hook_event_name": name, **known, **fields}

    def hook(self, name, **fields):
        return self._send("claude-code", self.payload(name, **fields))

    def turn(self, prompt, answer="Done."):
        heard = self.hook("UserPromptSubmit", prompt=prompt)
        return heard, self.hook("Stop", last_assistant_message=answer)

    def edit(self, path):
        (self.root / path).write_text(new_token())
        given = {"file_path": str(self.root / path), "content": "x"}
        self.hook("PostToolUse", tool_name="Write", tool_input=given, tool_response={})

    def add_to_transcript(self, **record):
        with self.transcript.open("a") as file:
            file.write(json.dumps({"timestamp": now().isoformat(), **record}) + "\n")

    def pipe(self, op="next", **fields):
        reply = self._send(
            "judge", {"op": op, "session": self.session, "attended": True, **self.usage, **fields}
        )
        self.lines += reply.get("lines", [])
        return reply

    def answer(self, request, result, lane="live"):
        if isinstance(result, str):
            result = {
                "isAnswered": True,
                "text": result,
                "usage": {"input_tokens": 1000, "output_tokens": 100},
            }
        return self.pipe(lane=lane, answer={"ticket": request["ticket"], "result": result})

    def drain(self, *results, lane="live"):
        """Each request gets the next result, and those beyond them no findings."""
        reply, results = self.pipe(lane=lane), iter(results)
        while request := reply.get("request"):
            self.asked.append((request.get("complete") or request["fork"])["prompt"])
            reply = self.answer(request, next(results, verdict()), lane)
        return reply

    def exchange(self, client, payload):
        stamp = f"{int(now().timestamp() * 1e9)}-{new_token()}"
        where = "\0".join([str(self.root), client, str(self.root), str(self.process)])
        env = f"{HEARTBEAT}={self.session}" if self.beats else ""
        frames = [b"hook", stamp.encode(), where.encode(), env.encode(), json.dumps(payload).encode()]
        return next(requests.answer_all(self.service, [frames]))

    def _send(self, client, payload):
        with patch.object(HookRequest, "is_awaited", return_value=True):  # however busy the machine is
            status, output = self.exchange(client, payload)
        assert status == b"ok", self.service.faults.latest()
        return json.loads(output or "{}")
