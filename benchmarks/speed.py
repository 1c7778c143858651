"""The time of hooks, commands, commits and events, each as a ratio to a baseline taken in the same run.

usage: python -m benchmarks.speed [hooks] [commands] [commit] [events] [idle]

DECISIONS sets the size of the history. Embeddings are off unless HISTORIAN_EMBEDDING_MODEL names a model.
"""

import json
import os
import statistics
import sys
import tempfile
import time
import venv
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from benchmarks import commit, index, throughput
from historian.protocols.clients import claude_mod
from historian.protocols.entry import new_token, now
from historian.sidecar import control

DECISIONS = int(os.environ.get("DECISIONS", 10_000))
TRANSCRIPT_BYTES = 50 * 1024 * 1024
ROUNDS = 41
IDLE_SECONDS = 20
HISTORIAN = (sys.executable, "-I", "-m", "historian")
STATE = Path(".git/historian")


@contextmanager
def repository(decisions: int) -> Iterator[str]:
    """Changes to a wired repository with a running sidecar. Yields the baseline's interpreter."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", HISTORIAN_EMBEDDING_MODEL=embedding_model())
        Path(home, ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        # An empty environment, since an editable install slows its interpreter's start and would flatter us.
        venv.create(Path(home, "bare"), symlinks=True)
        index.run("git", "init", "-qb", "main", f"{home}/project")
        with chdir(f"{home}/project"):
            index.add_commits(decisions // index.PER_COMMIT, resume=False)
            index.run("git", "reset", "-q", "--hard")
            index.run(*HISTORIAN, "init", "--client", "claude-code")
            index.run(*HISTORIAN, "start")
            try:
                rest()
                yield f"{home}/bare/bin/python"
            finally:
                index.run(*HISTORIAN, "stop")


def embedding_model() -> str:
    return os.environ.get("HISTORIAN_EMBEDDING_MODEL", "off")


def rest() -> None:
    commit.wait_until_idle(Path.cwd())


class Timings:
    """Each timing has a baseline of its own just before it, so that a change of load bears on both."""

    def __init__(self, python: str) -> None:
        self._python = python
        self._pairs: dict[tuple[str, float], list[tuple[float, float]]] = defaultdict(list)

    def take(self, name: str, target: float, *command: str, input: bytes = b"") -> None:
        rest()
        baseline = index.timed(lambda: index.run(self._python, "-c", "pass"))
        self._pairs[name, target].append((index.timed(lambda: index.run(*command, input=input)), baseline))

    def report(self) -> None:
        for (name, target), pairs in self._pairs.items():
            ours, baseline = map(statistics.median, zip(*pairs, strict=True))
            aim = f"  (target {target}x)" if target else ""
            print(f"{name:28} {ours:6.1f} ms / {baseline:4.1f} ms = {ours / baseline:5.2f}x{aim}")


def transcript_line(text: str) -> str:
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return json.dumps({"type": "assistant", "timestamp": now().isoformat(), "message": message}) + "\n"


def hooks() -> None:
    with repository(DECISIONS) as python:
        os.environ.update(
            CLAUDECODE="1", CLAUDE_CODE_SESSION_ATTENDED="1", CLAUDE_PROJECT_DIR=str(Path.cwd())
        )
        os.environ[claude_mod.HEARTBEAT] = "s"  # so that each turn is queued for the judge
        installed = json.loads(Path(".claude/settings.local.json").read_text())["hooks"]
        transcript, timings = Path("../transcript.jsonl").resolve(), Timings(python)
        line = transcript_line(index.sentence(300))
        transcript.write_text(line * (TRANSCRIPT_BYTES // len(line)))

        def hook(name: str, target: float, event: str, **fields: Any) -> None:
            common = {"session_id": "s", "transcript_path": str(transcript), "cwd": str(Path.cwd())}
            payload = json.dumps({"hook_event_name": event, **common, **fields}).encode()
            command = installed[event][-1]["hooks"][0]["command"]
            timings.take(name, target, "sh", "-c", command, input=payload)

        entries = json.loads(index.run(*HISTORIAN, "log", "--json", "-n", "500"))
        named, lost = [e["files"][0] for e in entries], (e["alternatives"][0]["name"] for e in entries)
        for _ in range(ROUNDS):
            hook("prompt hook", 3, "UserPromptSubmit", prompt=f"Please add {' '.join(index.question(14))}.")
            shell = {"tool_name": "Bash", "tool_input": {"command": f"pip install x{new_token()}"}}
            hook("tool hook, before a command", 1.5, "PreToolUse", **shell, tool_use_id=new_token())
            hook("tool hook, after an install", 1.5, "PostToolUse", **shell, tool_response={"stdout": "Done"})
            shell["tool_input"] = {"command": f"pip install {next(lost).split()[0]}"}
            hook("the same, of a dead end", 0, "PostToolUse", **shell, tool_response={"stdout": "Done"})
            code = "".join("{} = {}({})\n".format(*index.question(3)) for _ in range(20))
            edit = {"file_path": str(Path("app.py").absolute()), "old_string": "pass", "new_string": code}
            hook("tool hook, after an edit", 1.5, "PostToolUse", tool_name="Edit", tool_input=edit)
            lines = "".join(f"{index.sentence(8)}\n" for _ in range(300))
            for name, stem in (("with", index.RANDOM.choice(named)), ("without", new_token())):
                read = {
                    "tool_input": {"file_path": str(Path(stem).absolute())},
                    "tool_response": {"file": {"content": lines}},
                }
                hook(f"Read, {name} decisions", 1.5, "PostToolUse", tool_name="Read", **read)
            hook("subagent start", 0, "SubagentStart", agent_id=new_token(), agent_type="Explore")
            said = " ".join(f"{index.sentence(12)}." for _ in range(6))
            with transcript.open("a") as file:
                file.write(transcript_line(index.sentence(40)) + transcript_line(said))
            hook("end-of-turn hook", 3, "Stop", last_assistant_message=said)
        timings.report()
        assert not list(STATE.glob("*payload*.json")) + list(STATE.glob("fault.json")), "a hook had a fault"


def commands() -> None:
    with repository(DECISIONS) as python:
        timings = Timings(python)
        for _ in range(ROUNDS // 4):
            for argument in ("--help", "log -n 20", "log", "status"):
                timings.take(f"historian {argument}", 20, *HISTORIAN, *argument.split())
        timings.report()


def events() -> None:
    with repository(2):
        status = control.ping(STATE.absolute())
        assert status
        throughput.compare(status["socket"])


def idle() -> None:
    """Reads /proc, so it runs on Linux only."""
    with repository(DECISIONS):
        turn = [{"type": "prompt", "text": "Add a cache."}, {"type": "turn_end", "text": "It is added."}]
        index.run(*HISTORIAN, "emit", input="\n".join(map(json.dumps, turn)).encode())
        rest()
        process = Path(f"/proc/{control.holder(STATE.absolute())}")

        def total(pattern: str, field: str) -> int:
            lines = (line for file in process.glob(pattern) for line in file.read_text().splitlines())
            return sum(int(line.split()[1]) for line in lines if line.startswith(field))

        time.sleep(1)
        before = total("task/*/status", "voluntary_ctxt_switches")
        time.sleep(IDLE_SECONDS)
        wakeups = total("task/*/status", "voluntary_ctxt_switches") - before
        megabytes = total("status", "VmRSS") * 1024 / 1e6
        print(f"idle sidecar: {megabytes:.0f} MB (target under 100), {wakeups} wake-ups in {IDLE_SECONDS} s")


def commits() -> None:
    for each in commit.measure():
        name = f"commit {each.case}, {each.commits:,}"
        times = f"+{each.added * 1000:.1f} ms / {each.baseline * 1000:4.1f} ms"
        print(f"{name:42} {times} = {each.ratio:5.2f}x")


PARTS: dict[str, Callable[[], None]] = {
    "hooks": hooks,
    "commands": commands,
    "commit": commits,
    "events": events,
    "idle": idle,
}

if __name__ == "__main__":
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
