"""The `openai` judge against a real llama.cpp server. A tiny model shows the wiring, not accuracy."""

import os
import re
import subprocess
import time
from typing import Literal

import pytest
from pydantic import BaseModel

from historian.agents.ports import JudgeUnavailable
from historian.judges import model_judge, openai_endpoint, usage
from historian.judges.model_judge import make_judge
from historian.judges.provider import Provider
from historian.protocols.turns import Message, Turn

SERVER, MODEL = os.environ.get("LLAMA_SERVER"), os.environ.get("LLAMA_MODEL")

pytestmark = pytest.mark.skipif(
    not (SERVER and MODEL), reason="needs LLAMA_SERVER and LLAMA_MODEL; see tests/support/prepare_llama.py"
)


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


def test_a_real_server_takes_the_schema_and_counts_tokens(project, server, monkeypatch):
    monkeypatch.setenv("HISTORIAN_JUDGE", "openai")
    monkeypatch.setenv("HISTORIAN_BASE_URL", f"{server}/v1")
    monkeypatch.setattr(openai_endpoint, "MAX_OUTPUT_TOKENS", 40)
    # The real instructions take minutes on one busy core, and this model could not follow them.
    monkeypatch.setattr(model_judge, "JUDGE_INSTRUCTIONS", "List the decisions in the turn, as JSON.")
    monkeypatch.setattr(Provider, "seconds", 600)
    ws = project.workspace()
    turn = Turn(prompt="Use SQLite, not Redis: we have one machine.", steps=(Message(text="Done."),))
    try:
        outcome = make_judge(ws.repository).read(turn, [], [])
        assert all(proposal.quotes for proposal in outcome)
    except JudgeUnavailable as error:
        # A grammar can hold so small a model to the schema, but cannot make it stop or keep to a range.
        outcome = str(error)
        assert re.search("ran out of room|confidence: Input should be (less|greater)", outcome)
    spent = usage.today(ws)
    assert spent.calls == 1
    assert spent.cost > 0
    assert spent.input_tokens > 20
    assert spent.output_tokens > 0
    assert make_judge(ws.repository).answer("Name the store, as JSON.", turn.prompt, Pick).store in (
        "SQLite",
        "Redis",
    )
