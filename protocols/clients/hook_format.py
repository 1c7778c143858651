"""Claude Code's shapes for hook settings and answers, which Codex and Gemini CLI have taken over."""

from collections.abc import Mapping

from historian.protocols.clients.adapter import Json


def hook_settings(matchers: Mapping[str, str], **handler: object) -> Json:
    """The same handler for each event. An empty matcher means every tool."""
    handlers = {"hooks": [{"type": "command", **handler}]}
    return {
        event: [{"matcher": matcher, **handlers} if matcher else dict(handlers)]
        for event, matcher in matchers.items()
    }


def message(text: str) -> Json:
    """An answer that only tells the user something."""
    return {"systemMessage": text}


def output(event: object, notice: str, specific: Json, **general: str) -> list[Json]:
    answer: Json = general | (message(notice) if notice else {})
    return [answer | ({"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {})]
