"""Warnings and context through the hooks: a judge's confirmation, the user's answer, and late advice."""

import json
from unittest.mock import patch

import pytest

from historian.advice import lookup
from historian.mcp.tools import run_tool
from historian.sidecar.intake import HookRequest
from historian.storage.mod_state import MOD_CALL
from tests.support.archive import Archive, entry
from tests.support.mod import Mod
from tests.support.sidecar import rows, state_dir

REDIS = entry(
    "CACHE-001",
    "Redis for the session cache",
    status="BACKTRACKED",
    went_wrong="Eviction logged users out.",
    revised_approach="A PostgreSQL table.",
)
MONEY = entry("PAY-001", "Integer cents", why="Rounding.", constraints=["No floats"], files=["pay/sum.py"])
RELAPSE = "Let's cache the sessions in Redis."
WARNING = 'Historian: we tried "Redis for the session cache" in CACHE-001'


@pytest.fixture
def mod(project):
    Archive(project).commit(REDIS, MONEY, entry("PAY-002", "Stripe", files=["pay/"]), path=".decisions/1.md")
    project.historian("init", "--client", "claude-code")
    return Mod(project)


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def confirming(quote="cache the sessions in Redis", number=1):
    return json.dumps({"relapses": [{"quote": quote, "number": number}]})


def run(mod, command="ls", **fields):
    return mod.hook(
        "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response={}, **fields
    )


def read(mod, path, **fields):
    given = {"file_path": str(mod.root / path)}
    return mod.hook("PostToolUse", tool_name="Read", tool_input=given, tool_response={}, **fields)


def test_a_prompt_warns_the_user_only_once_the_judge_has_confirmed_it(mod, project):
    heard = mod.hook(
        "UserPromptSubmit", prompt=f"{RELAPSE} It is at redis://app:hunter2secret@db.example.com."
    )
    assert "CACHE-001" in context(heard) and "systemMessage" not in heard
    assert (state_dir(project) / MOD_CALL).exists()
    mod.drain(confirming(), lane="quick")
    assert "Eviction" in mod.asked[0] and "hunter2secret" not in mod.asked[0]
    assert [line[: len(WARNING)] for line in mod.lines] == [WARNING]
    assert not (state_dir(project) / MOD_CALL).exists()
    later = run(mod)
    assert context(later).startswith("Historian warning") and "systemMessage" not in later
    assert run(mod) == run(mod, "pip install redis") == {}


@pytest.mark.parametrize(
    "answer",
    [
        '{"relapses": []}',
        confirming(quote="put it all into a key-value store"),
        confirming(number=7),
        "no JSON",
        {"isAnswered": False, "reason": "api-error", "status": 429},
    ],
)
def test_an_unconfirmed_match_says_nothing_and_keeps_the_warning(mod, project, answer):
    mod.hook("UserPromptSubmit", prompt=RELAPSE)
    mod.drain(answer, answer, answer, lane="quick")
    assert mod.lines == [] and run(mod) == {} and rows(project, "SELECT * FROM jobs") == []
    assert run(mod, "pip install redis")["systemMessage"].startswith(WARNING)


def test_an_answer_about_an_entry_that_has_changed_since_is_not_used(mod, project):
    mod.hook("UserPromptSubmit", prompt=RELAPSE)
    request = mod.pipe(lane="quick")["request"]
    project.historian("review", "CACHE-001", "--title", "Memcached for the session cache")
    mod.answer(request, confirming(), "quick")
    assert mod.lines == []


def test_no_model_is_asked_beyond_the_budget_or_about_a_chore(mod, project):
    mod.hook("UserPromptSubmit", prompt="Fix the typo in the README.")
    assert not (state_dir(project) / MOD_CALL).exists()
    project.historian("config", "daily-budget", "0")
    mod.hook("UserPromptSubmit", prompt=RELAPSE)
    assert "request" not in mod.pipe(lane="quick")


def test_another_sessions_mod_leaves_the_doubt_to_its_own(mod, project):
    mod.hook("UserPromptSubmit", prompt=RELAPSE)
    assert "request" not in Mod(project, mod.service).pipe(lane="quick")
    assert (state_dir(project) / MOD_CALL).exists() and "request" in mod.pipe(lane="quick")


def test_a_dismissed_request_is_remembered_and_a_true_relapse_still_warns(mod, project):
    mod.hook("UserPromptSubmit", prompt=RELAPSE)
    mod.drain(confirming(), lane="quick")
    assert "no longer warns" in mod.hook("UserPromptSubmit", prompt="/historian dismiss")["systemMessage"]
    other = Mod(project, mod.service)
    other.hook("UserPromptSubmit", prompt=RELAPSE)
    other.drain(confirming(), lane="quick")
    assert other.lines == [] and project.entries("--pending") == []
    assert run(mod, "pip install redis")["systemMessage"].startswith(WARNING)


@pytest.mark.parametrize("way", ["chat", "shell", "tool"])
@pytest.mark.parametrize("verb", ["dismiss", "retry"])
def test_the_users_answer_is_remembered(mod, project, way, verb):
    assert run(mod, "pip install redis")["systemMessage"].startswith(WARNING)
    if way == "chat":
        mod.hook("UserPromptSubmit", prompt=f"/historian {verb}, my manager insists")
    elif way == "shell":
        project.historian(verb)
    else:
        given = {"id": "CACHE-001", "warning": "retrying" if verb == "retry" else "irrelevant"}
        assert not run_tool("correct_decision", given, project.root)[1]
    assert "systemMessage" not in run(Mod(project, mod.service), "npm install redis")
    (pending,) = project.entries("--pending")
    assert pending["title"] == f"{'Try again: ' * (verb == 'retry')}{REDIS.title}"
    assert "manager" not in project.read("DECISIONS.md")


def test_a_reason_that_is_given_for_the_record_is_kept(mod, project):
    mod.hook("UserPromptSubmit", prompt='/historian retry cache-1 --why "It has room now."')
    assert [each["why"] for each in project.entries("--pending")] == ["It has room now."]


def test_a_second_failure_makes_it_warn_again(mod, project):
    project.historian("retry", "CACHE-001", "--why", "It has room now.")
    project.historian("record", "Redis", "--status", "BACKTRACKED", "--updates", "CACHE-002", "--why", "No.")
    assert "we tried" in run(mod, "pip install redis")["systemMessage"]


def test_with_no_warning_there_is_nothing_to_answer(mod, project):
    assert "no warning to answer" in mod.hook("UserPromptSubmit", prompt="/historian retry")["systemMessage"]
    run(mod, "pip install redis")
    mod.hook("UserPromptSubmit", prompt="What does `/historian retry` do?\n/historian retry?")
    assert project.entries("--pending") == []
    assert "rules nothing out" in project.historian("retry", "PAY-002", check=False).stderr


def test_a_file_brings_its_decisions_once_to_each_agent(mod, project):
    first = read(mod, "pay/sum.py")
    assert [line[2:9] for line in context(first).splitlines()[1:]] == ["PAY-001", "PAY-002"]
    assert '"No floats"' in context(first) and "systemMessage" not in first
    assert (
        read(mod, "pay/sum.py")
        == read(mod, "pay/tax.py")
        == read(mod, "README.md")
        == read(mod, "/etc/x")
        == {}
    )
    assert context(read(mod, "pay/sum.py", agent_id="a1")) == context(first)
    mod.hook("SessionStart", source="compact")
    assert '"No floats"' in context(read(mod, "pay/sum.py"))
    assert rows(project, "SELECT type FROM events") == [("session_start",)]


def test_a_subagent_gets_the_dead_ends_and_its_own_warning(mod):
    started = mod.hook("SubagentStart", agent_id="a1", agent_type="Explore")
    assert started["hookSpecificOutput"]["hookEventName"] == "SubagentStart"
    assert 'CACHE-001, abandoned: "Redis for the session cache" Reason: "Eviction' in context(started)
    assert "systemMessage" in run(mod, "pip install redis")
    within = run(mod, "pip install redis", agent_id="a1")
    assert context(within).startswith("Historian warning") and "systemMessage" not in within


@pytest.mark.parametrize("awaited", [[False], [True, False]], ids=["late start", "late end"])
def test_what_misses_its_hook_comes_with_the_next(mod, awaited):
    fields = {"tool_name": "Bash", "tool_input": {"command": "pip install redis"}, "tool_response": {}}
    with patch.object(HookRequest, "is_awaited", side_effect=[*awaited, False, False]):
        assert not mod.exchange("claude-code", mod.payload("PostToolUse", **fields))[1]
    later = run(mod)
    assert later["systemMessage"].startswith(WARNING) and "CACHE-001" in context(later)
    assert run(mod) == {}


def test_what_was_not_indexed_in_time_comes_with_a_later_hook(mod, project, monkeypatch):
    monkeypatch.setattr(lookup, "QUICK_CHANGES", 0)
    assert mod.hook("UserPromptSubmit", prompt="Hello.") == run(mod, "pip install redis") == run(mod) == {}
    project.workspace().advisor.warm()
    assert mod.hook("Stop", last_assistant_message="Done.")["systemMessage"].startswith(WARNING)
    assert "Historian warning" in context(mod.hook("UserPromptSubmit", prompt="Thanks."))


@pytest.mark.slow
def test_the_first_commit_gets_its_check_in_with_no_sidecar_running(mod, project):
    run_tool("record_decision", {"title": "Queue jobs in SQLite", "why": "One machine."}, project.root)
    payload = mod.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -am Queue"})
    answer = json.loads(project.historian("hook", "claude-code", input=json.dumps(payload)).stdout)
    assert "Queue jobs in SQLite" in answer["hookSpecificOutput"]["permissionDecisionReason"]
