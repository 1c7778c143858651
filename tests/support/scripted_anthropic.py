"""A scripted Anthropic Messages API on loopback, for the real SDK and the real Claude Code.

    with MockAnthropic([[text("hi"), tool("Bash", command="ls")], [text("done")]]) as api:
        ...  # point ANTHROPIC_BASE_URL at api.url
    api.requests  # every request body, in order

A request that offers tools or asks for a schema takes the next step of the script. Others (titles,
side questions, compaction) get a fixed text. A step is a list of content blocks, a dict of fields
that override the message's own, a `Raw` response, or a function from the request to any of these.
"""

import json
import threading
from collections.abc import Iterator
from typing import Any

from tests.support.loopback import Loopback, Raw

Json = dict[str, Any]


def text(value: str) -> Json:
    return {"type": "text", "text": value}


def thinking(value: str) -> Json:
    return {"type": "thinking", "thinking": value, "signature": "bW9jaw=="}


def tool(name: str, /, **arguments: Any) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        elif block["type"] == "thinking":
            start = {**block, "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        else:
            start = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": block["text"]}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": 20}}
    yield {"type": "message_stop"}


class MockAnthropic(Loopback):
    def __init__(self, script, judge=None, aside=None, doubts=()) -> None:
        """`judge` is a script for the turns that the mod has read, and `aside` for its questions.

        `doubts` answers any judge's question whether a prompt is a relapse.
        """
        super().__init__()
        self.requests: list[Json] = []
        self._script = iter(script)
        self._judge, self._aside = (None if each is None else iter(each) for each in (judge, aside))
        self._doubts = iter(doubts)
        self.judged: list[Json] = []
        self.asked_aside: list[Json] = []
        self._lock = threading.Lock()

    def respond(self, path, body):
        if not path.split("?")[0].endswith("/messages"):
            return Raw(200, '{"input_tokens": 100}')
        with self._lock:
            self.requests.append(body)
            number, step = len(self.requests), self._next_step(body)
        reply = step(body) if callable(step) else step
        if isinstance(reply, Raw):
            return reply
        message = _message(number, body["model"], reply if isinstance(reply, dict) else {"content": reply})
        if not body.get("stream"):
            return Raw(200, json.dumps(message))
        frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return Raw(200, "".join(frames), "text/event-stream")

    def _next_step(self, body):
        tail = json.dumps(body["messages"][-2:])
        wants_schema = "format" in body.get("output_config", {})
        if "<summary>" in tail and "<task-notification>" not in tail and not wants_schema:
            return [text("<summary>Earlier work, summarised.</summary>")]
        if '"relapses"' in json.dumps(body.get("output_config", {})):
            return next(self._doubts, [text('{"relapses": []}')])
        if self._judge and "haiku" in body["model"] and wants_schema and not body.get("stream"):
            self.judged.append(body)
            return next(self._judge, [text('{"findings": []}')])
        if self._aside and "asks aside" in json.dumps(body["messages"][-1]):
            self.asked_aside.append(body)
            return next(self._aside, [text("Unknown.")])
        # Claude Code asks for a schema too, to name a session, but always streams.
        if body.get("tools") or (wants_schema and not body.get("stream")):
            return next(self._script, [text("Script finished.")])
        return [text("Side reply.")]


def _message(number: int, model: str, fields: Json) -> Json:
    content = [
        {**block, "id": f"toolu_mock{number:03}_{i}"} if block["type"] == "tool_use" else block
        for i, block in enumerate(fields.get("content", []))
    ]
    calls_tool = any(block["type"] == "tool_use" for block in content)
    return {
        "id": f"msg_mock{number:03}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "stop_reason": "tool_use" if calls_tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 20},
        **fields,
        "content": content,
    }
