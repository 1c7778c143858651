"""A turn of a coding session, in the same shape whichever client it came from."""

from datetime import datetime
from typing import Literal

from historian.protocols.entry import Option
from historian.protocols.model import Model

MESSAGES_BEFORE = 30


class Choice(Model):
    """A question that the agent put to the user through a question tool."""

    question: str
    header: str = ""
    options: tuple[Option, ...] = ()
    answer: str = ""


class ToolCall(Model):
    kind: Literal["shell", "edit", "read", "question", "plan", "historian", "other"] = "other"
    name: str = ""
    command: str = ""
    path: str = ""
    before: str = ""  # an edit's replaced text
    after: str = ""  # an edit's new text, or the plan
    choices: tuple[Choice, ...] = ()
    ok: bool = True  # for a plan: approved
    output: str = ""


class Message(Model):
    """Something the agent or one of its subagents said, or the user while the agent was working."""

    text: str
    subagent: bool = False
    by_user: bool = False

    @property
    def speaker(self) -> Literal["user", "subagent", "agent"]:
        return "user" if self.by_user else "subagent" if self.subagent else "agent"


class Turn(Model):
    """One prompt and the work that followed it."""

    session: str = ""
    id: str = ""  # for a transcript, the prompt's line number
    started: datetime | None = None
    previous: str = ""  # the agent's last message before the prompt
    before: tuple[Message, ...] = ()  # what was last said before the prompt, by anyone, oldest first
    prompt: str = ""  # empty when the client, not the user, began the turn
    steps: tuple[Message | ToolCall, ...] = ()
    earlier_edits: tuple[ToolCall, ...] = ()  # the session's latest edits and shell calls before this turn
    rewound: bool = False  # for a transcript: the user later took the conversation back to before it

    @property
    def messages(self) -> list[str]:
        """The agent's and its subagents'."""
        return [step.text for step in self.steps if isinstance(step, Message) and not step.by_user]

    @property
    def edited(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(c.path for c in self.calls if c.kind == "edit" and c.ok and c.path))

    @property
    def calls(self) -> list[ToolCall]:
        return [step for step in self.steps if isinstance(step, ToolCall)]
