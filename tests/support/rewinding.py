"""Claude Code's hooks, with a transcript whose lines have parents and no more fields than a reader needs."""

import json

from historian.cli.scripted_client import ScriptedClient
from historian.protocols.entry import new_token, now


class Transcript:
    def __init__(self, path, session="s1"):
        self.path, self.session = path, session
        self.leaf, self.before_prompts = None, []

    def add(self, kind, content="", **fields):
        """Returns the line's uuid."""
        line = {"type": kind, "uuid": new_token(), "parentUuid": self.leaf, "sessionId": self.session}
        line |= {"timestamp": now().isoformat(), "message": {"role": kind, "content": content}, **fields}
        with self.path.open("a") as file:
            file.write(json.dumps(line) + "\n")
        self.leaf = line["uuid"]
        return self.leaf

    def prompt(self, text, **fields):
        self.before_prompts.append(self.leaf)
        return self.add("user", text, **fields)

    def turn(self, prompt, reply):
        self.prompt(prompt)
        return self.add("assistant", reply)

    def rewind(self, turns=1):
        self.leaf = self.before_prompts[-turns]
        del self.before_prompts[-turns:]


class RewindingClient(ScriptedClient):
    """As with the real client, a prompt reaches the transcript only after its hook."""

    def __init__(self, root, env):
        super().__init__(root, env)
        self.lines = Transcript(self.transcript, self.session)

    def prompt(self, text):
        answer = super().prompt(text)
        self.lines.prompt(text)
        return answer

    def turn(self, prompt, reply="Done."):
        self.prompt(prompt)
        self.lines.add("assistant", reply)
        return self.stop(reply)
