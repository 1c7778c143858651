"""What an agent is told of other branches' entries, and of reverted ones."""

import pytest

from historian.mcp.tools import run_tool
from historian.protocols.turns import ToolCall, Turn
from tests.support.archive import entry
from tests.support.team_copy import receive

POSTGRES = entry("DB-001", "Use PostgreSQL for storage", why="Transactions.")
MONGO = entry("DB-002", "Use MongoDB for storage", alternatives=[{"name": "SQLite"}])
REDIS = entry("CACHE-001", "Redis for the session cache", status="BACKTRACKED", went_wrong="Eviction.")
REFUSED = entry("DB-003", "PostgreSQL", status="REJECTED", why="Too strict.")
BRANCH = '<b>"spike'


def install(package):
    return ToolCall(kind="shell", command=f"pip install {package}")


@pytest.fixture
def spiked(archive):
    archive.commit(POSTGRES)
    archive.git("switch", "-qc", BRANCH)
    archive.commit(POSTGRES.revise("user", status="BACKTRACKED", went_wrong="Slow."), MONGO, REDIS, REFUSED)
    return archive


def test_advice_changes_with_the_branch_at_once(spiked, advisor):
    running, prompt = advisor(), "Use PostgreSQL for storage of the invoices too"
    assert "tried and abandoned" in running.on_prompt("one", prompt).for_agent
    spiked.git("switch", "-q", "main")
    assert running.on_tool("two", install("postgresql")).for_agent == ""
    told = running.on_prompt("two", prompt).for_agent
    assert "tried and abandoned" not in told
    assert 'decided: "Use PostgreSQL for storage"' in told and "Marked BACKTRACKED (only on branch" in told
    briefing = running.briefing("three").for_agent
    assert [line[2:8] for line in briefing.splitlines() if line.startswith("- ")] == ["DB-001"]


def test_another_branchs_dead_end_warns_and_its_choices_do_not(spiked, advisor):
    spiked.git("switch", "-q", "main")
    running = advisor()
    warned = running.on_tool("s", install("redis")).for_agent
    assert r'only on branch "‹b›\"spike"' in warned and "Eviction." in warned
    assert running.guard.at_turn_end("s", Turn(steps=(install("redis"),))) == ""
    assert running.on_tool("s", install("sqlite")).for_agent == ""
    assert 'not in force here: "Use MongoDB' in running.on_prompt("s", "Use MongoDB for storage").for_agent


def test_the_tools_name_the_branch(spiked):
    spiked.git("switch", "-q", "main")
    found, _ = run_tool("search_decisions", {"query": "storage"}, spiked.project.root)
    first, second = found.splitlines()[1:3]
    assert first.startswith("- DB-001 ACTIVE") and "Marked BACKTRACKED (only on branch" in first
    assert second.startswith("- DB-002") and "not in force here" in second
    assert "only on branch" in run_tool("get_decision", {"id": "DB-002"}, spiked.project.root)[0]


def test_a_reverted_decision_is_not_briefed_and_forbids_nothing(archive, advisor):
    archive.commit(MONGO, entry("WEB-001", "Built-in fetch", constraints=["Do not use axios"]))
    running = advisor()
    assert all(running.on_tool("one", install(each)).for_agent for each in ("sqlite", "axios"))
    archive.git("revert", "--no-edit", "HEAD")
    assert not any(running.on_tool("two", install(each)).for_agent for each in ("sqlite", "axios"))
    assert running.briefing("two").for_agent == ""
    revert = f"reverted by commit {archive.git('rev-parse', 'HEAD')[:7]}"
    assert f"{revert}), not in force here" in running.on_prompt("two", "Use MongoDB for storage").for_agent
    assert revert in run_tool("get_decision", {"id": "DB-002"}, archive.project.root)[0]


def test_a_teammates_unmerged_backtrack_stays_out_of_the_briefing(archive, advisor):
    archive.commit(POSTGRES)
    receive(archive.project, POSTGRES.revise("user", status="BACKTRACKED"))
    told = advisor().briefing("s").for_agent
    assert "decided" in told and "abandoned" not in told
