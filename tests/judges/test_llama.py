"""The `openai` judge against a real llama.cpp server. A tiny model shows the wiring, not accuracy."""

import os
import re
import subprocess
import time
from typing import Literal

import pytest
from pydantic import BaseModel

from historian.agents.ports import JudgeUnavailable
from historian.judges import openai_endpoint, reading, usage
from historian.judges.model_judge import make_judge
from historian.judges.provider import Provider
from historian.protocols.turns import Message, Turn

SERVER, MODEL = os.environ.get("LLAMA_SERVER"), os.environ.get("LLAMA_MODEL")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (SERVER and MODEL),
        reason="needs LLAMA_SERVER and LLAMA_MODEL; see tests/support/prepare_llama.py",
    ),
]

TURN = Turn(prompt="Use SQLite, not Redis: we have one machine.", steps=(Message(text="Done."),))


class Pick(BaseModel):
    store: Literal["SQLite", "Redis"]


@pytest.fixture
def server(tmp_path):
    options = "--host 127.0.0.1 --port 0 --jinja -t 1 -c 1024 -np 1 --temp 0 --repeat-penalty 1.3"
    log = tmp_path / "llama.log"
    command = [SERVER, "-m", MODEL, *options.split()]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            while not (ready := re.search(r"listening on (http\S+)\n", log.read_text(errors="replace"))):
                assert process.poll() is None, f"the server stopped; see {log}"
                time.sleep(0.1)
            yield ready[1]
        finally:
            process.kill()


@pytest.fixture
def workspace(project, server, monkeypatch):
    monkeypatch.setenv("HISTORIAN_JUDGE", "openai")
    monkeypatch.setenv("HISTORIAN_BASE_URL", f"{server}/v1")
    monkeypatch.setattr(Provider, "seconds", 600)
    return project.workspace()


def test_the_server_takes_the_verdicts_schema_and_counts_tokens(workspace, monkeypatch):
    """No verdict fits in three tokens, whatever the model says. A refused schema gives another error."""
    monkeypatch.setattr(openai_endpoint, "MAX_OUTPUT_TOKENS", 3)
    # The real instructions take minutes on one busy core, and this model could not follow them.
    monkeypatch.setattr(reading, "JUDGE_INSTRUCTIONS", "List the decisions in the turn, as JSON.")
    with pytest.raises(JudgeUnavailable, match="ran out of room"):
        make_judge(workspace.repository).read(TURN, [], [])
    spent = usage.today(workspace.ledger.db)
    assert (spent.calls, spent.output_tokens) == (1, 3)
    assert spent.cost > 0
    assert spent.input_tokens > 20


def test_the_schema_alone_shapes_the_answer(workspace, monkeypatch):
    """The prompt names neither JSON nor a store."""
    monkeypatch.setattr(openai_endpoint, "MAX_OUTPUT_TOKENS", 40)
    assert make_judge(workspace.repository).answer("Be brief.", "Say hello.", Pick).store in (
        "SQLite",
        "Redis",
    )


def test_the_servers_refusal_of_a_long_prompt_is_understood(workspace):
    with pytest.raises(JudgeUnavailable, match="ran out of room"):
        make_judge(workspace.repository).answer("Be brief.", "Say hello. " * 1000, Pick)
    assert usage.today(workspace.ledger.db).output_tokens == 0
