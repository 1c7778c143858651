"""Search, reminders and warnings by meaning, with the real embedding model."""

import json
import socket
import sys

import pytest

from historian.protocols.turns import ToolCall
from historian.search import embedding_model, ranking
from tests.support import embeddings
from tests.support.archive import entry

SOCKETS = entry(
    "FEED-001",
    "WebSockets for live notifications",
    status="BACKTRACKED",
    decided="Deliver live notifications over WebSockets.",
    went_wrong="Customers' proxies closed idle connections.",
    revised_approach="Server-sent events.",
)
HISTORY = [
    SOCKETS,
    entry("PAY-001", "Money in integer cents", why="Rounding errors reached invoices."),
    entry("LOG-001", "JSON logs through zerolog", why="The collector parses them."),
    entry("DB-001", "选择数据库", why="团队熟悉"),
]
PARAPHRASE = "Keep a persistent two-way socket open so that alerts arrive at once."


@pytest.fixture
def commit(archive):
    embeddings.switch_on(archive.project)
    return archive.commit(*HISTORY)


def ranked(project, question):
    workspace = project.workspace()
    workspace.history.refresh()
    return ranking.rank(workspace.repository, workspace.history, question, 5)


def found(project, question):
    return [hit.record.entry.id for hit in ranked(project, question).hits]


def test_a_question_needs_none_of_the_entrys_words(project, commit):
    assert found(project, "how do we represent prices?")[0] == "PAY-001"
    assert found(project, "zerolog")[0] == "LOG-001"
    assert found(project, "数据库") == ["DB-001"]
    assert found(project, "best hiking trails in Peru") == []


def test_vectors_follow_changes_and_are_made_again_when_damaged(archive, project, commit):
    assert "PAY-001" in found(project, "prices")
    archive.pend(HISTORY[1].revise("user", title="Dark theme", why="Easier on the eyes."))
    assert "PAY-001" not in found(project, "prices")
    for file in (project.root / ".git/historian").glob("cache.db*"):
        file.unlink()
    (project.root / ".git/historian/cache.db").write_bytes(b"rubbish" * 1000)
    assert found(project, "night mode")[0] == "PAY-001"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("off", "is off"), ("/no/such/folder", "does not hold model.onnx"), ("acme/absent", "historian init")],
)
def test_without_a_model_words_are_used_and_the_cause_is_named(archive, advisor, monkeypatch, setting, cause):
    pytest.importorskip("onnxruntime")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("only init may download"))
    archive.git("config", "historian.embedding-model", setting)
    archive.commit(*HISTORY)
    hits, semantic, note, *_ = ranked(archive.project, "cents")
    assert [hit.record.entry.id for hit in hits] == ["PAY-001"]
    assert not semantic and note.startswith("Searched by words only") and cause in note
    assert "FEED-001" in advisor().on_prompt("s", "Send notifications over WebSockets.").for_agent


def test_a_model_can_be_a_folder_and_a_broken_one_is_named(project, commit, tmp_path):
    graph, tokenizer = embedding_model.locate("")
    for name, content in (("good", graph.read_bytes()), ("broken", b"not a model")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.onnx").write_bytes(content)
        (tmp_path / name / "tokenizer.json").write_bytes(tokenizer.read_bytes())
    project.git("config", "historian.embedding-model", str(tmp_path / "good"))
    assert found(project, "prices")[0] == "PAY-001"
    project.git("config", "historian.embedding-model", str(tmp_path / "broken"))
    assert "cannot be used" in ranked(project, "cents").note


def test_a_dead_end_is_known_in_other_words_also_among_other_tasks(advisor, commit):
    buried = f"Bump the copyright year. {PARAPHRASE} Then commit."
    plan = advisor().on_tool("plan", ToolCall(kind="plan", after=PARAPHRASE))
    for advice in (advisor().on_prompt("s", PARAPHRASE), advisor().on_prompt("t", buried), plan):
        assert f"FEED-001 (commit {commit[:7]})" in advice.for_agent
        assert advice.doubted[0].startswith(SOCKETS.key) and not advice.for_user


def test_a_prompt_brings_up_its_subject_and_a_chore_nothing(advisor, commit):
    assert "PAY-001" in advisor().on_prompt("s", "Show the invoice total in dollars.").for_agent
    for chore in ("Fix the failing test.", "Commit this.", "Rename tmp to count.", "Thanks, carry on."):
        assert advisor().on_prompt(chore, chore)[:2] == ("", "")


def test_what_was_recorded_just_now_is_known_by_meaning(archive, project, advisor):
    embeddings.switch_on(project)
    watching = advisor()
    archive.pend(SOCKETS)
    archive.history()
    assert "FEED-001" in watching.on_prompt("s", PARAPHRASE).for_agent


def test_a_fresh_clone_advises_through_its_sidecar(archive, commit):
    clone = archive.clone().project
    embeddings.switch_on(clone)
    assert "by meaning" in clone.historian("init", "--client", "claude-code").stdout
    clone.historian("start")
    clone.wait_until_idle()
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": PARAPHRASE}
    reply = json.loads(clone.historian("hook", "claude-code", input=json.dumps(event)).stdout)
    context = reply["hookSpecificOutput"]["additionalContext"]
    assert commit[:7] in context and "proxies" in context


@pytest.mark.slow
def test_why_borrows_the_sidecars_model_and_gives_the_same_answer(archive, project, commit):
    def why():
        command = (sys.executable, "-I", "-X", "importtime", "-m", "historian", "why", "--json")
        done = project.run(*command, "how do we represent prices?")
        return [each["id"] for each in json.loads(done.stdout)], "onnxruntime" in done.stderr

    alone, loaded_its_own = why()
    assert alone[0] == "PAY-001" and loaded_its_own
    project.historian("start")
    project.wait_until_idle()
    assert why() == (alone, False)
    archive.commit(entry("PAY-002", "Prices are represented as decimal strings"))
    assert why()[0][0] == "PAY-002"
