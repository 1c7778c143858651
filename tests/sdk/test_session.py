import asyncio
import inspect
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from historian import sdk
from historian.protocols.entry import Entry
from historian.sdk import Alternative, AsyncSession, Decision, Event, HistorianError, Session, ToolCall
from historian.sidecar import client, control
from historian.storage.journal import Journal
from tests.support.team_copy import receive

WALL = "OAuth redirects don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
OAUTH = Decision(title="Use OAuth", area="AUTH", why="One tap.", rejected=(Alternative(name="Magic links"),))
MANUAL = (Path(__file__).parents[2] / "docs/sdk.md").read_text()


def state_dir(project):
    return project.workspace().repository.state_dir


def journalled(project, session):
    return [each.event for each in Journal(state_dir(project)).between(session.id, 0, 10**9)]


def test_the_manuals_example_starts_a_sidecar_records_and_asks(project):
    program = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    assert project.run(sys.executable, "-c", program).stdout == "DB-001 One service fewer.\n"


def test_both_sessions_have_the_same_methods_and_the_manual_names_them():
    names = [name for name in vars(Session) if not name.startswith("_")]
    for name in names:
        assert inspect.signature(getattr(AsyncSession, name)) == inspect.signature(getattr(Session, name))
    assert [name for name in (*names, *sdk.__all__) if f"`{name}" not in MANUAL] == []


def test_a_question_is_answered_in_words_once(running):
    with Session(running.root, attended=True) as session:
        assert session.record(OAUTH).entries == ("AUTH-001",)
        session.prompt("Try it on the phone.")
        question = session.turn_end(WALL).question
        reply = session.answer(question, "It failed because the app never got the redirect.")
        assert "AUTH-001" in reply.entries
        with pytest.raises(HistorianError, match="no open question"):
            session.answer(question, "Again.")
        [found] = session.why("AUTH-001")
        assert (found.status, found.commit, found.session) == ("BACKTRACKED", None, session.id)


@pytest.mark.slow
def test_an_unattended_turn_is_never_prolonged(running):
    with Session(running.root) as session:
        session.prompt("Try it on the phone.")
        assert session.turn_end(WALL).question is None
    assert WALL in running.historian("review").stdout


def test_questions_are_text_and_can_reach_the_team(project):
    receive(project, Entry(id="UI-001", title="Render on the server"))
    session = Session(project.root)
    assert session.why("--help \0 \ud83d") == session.why("") == session.why("render") == []
    assert session.why("render", team=True)[0].team.repository == "acme/api"
    with pytest.raises(HistorianError, match="not a number"):
        session.why("render", limit=0)


def test_mistakes_are_named(running, tmp_path):
    with pytest.raises(HistorianError, match="not inside a git repository"):
        Session(tmp_path)
    with pytest.raises(HistorianError, match="session"):
        Session(running.root, id="x" * 500)
    session = Session(running.root)
    with pytest.raises(HistorianError, match="AUTH-009"):
        session.record(Decision(title="Use passkeys", updates="AUTH-009"))
    assert "larger than" in session.emit(Event(type="message", text="x" * 20_000_000)).error
    for name, arguments, cause in [
        ("record", {}, "no such tool"),
        ("record_decision", {}, "title"),
        ("record_decision", {"title": "Use passkeys", "reason": "Safer."}, "Unknown argument reason"),
        ("get_decision", {"id": "AUTH-009"}, "No entry"),
    ]:
        result = session.use_tool(name, arguments)
        assert result.is_error and cause in result.text
    assert running.entries() == []


@pytest.mark.slow
def test_huge_or_broken_text_is_cut_and_not_refused(running):
    session, text = Session(running.root), "caf\udce9 " * 1_000_000 + "the end"
    assert not session.message(text).error
    assert not session.tool_end(ToolCall(kind="shell", command="cat log", output=text)).error
    said, ran = journalled(running, session)
    assert said.text.endswith("the end") and ran.call.output.endswith("the end")


@pytest.mark.slow
def test_a_killed_sidecar_is_replaced_without_waiting_for_its_reply(running, monkeypatch):
    monkeypatch.setattr(client, "REPLY_SECONDS", 10**6)
    session = Session(running.root)
    control.kill(state_dir(running))
    assert session.record(OAUTH).entries == ("AUTH-001",)


def test_events_wait_on_disk_in_order_until_a_sidecar_can_start(project, monkeypatch):
    session = Session(project.root)
    monkeypatch.setattr(client, "SPOOL_SECONDS", 0)
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", str(project.root / "missing"))
        assert session.message("The key is DB_PASSWORD=hunter2-Xy7").spooled
        assert session.record(OAUTH).spooled
        assert b"hunter2" not in b"".join(map(Path.read_bytes, (state_dir(project) / "spool").iterdir()))
    assert not session.message("Back again.").spooled
    assert [event.type for event in journalled(project, session)] == ["message", "decision", "message"]
    assert [each["title"] for each in project.entries()] == ["Use OAuth"]


@pytest.mark.slow
def test_nothing_is_kept_while_paused(running):
    running.historian("pause")
    session = Session(running.root)
    assert session.record(OAUTH).entries == ()
    assert "paused" in session.use_tool("record_decision", {"title": "Use OAuth"}).text
    assert journalled(running, session) == running.entries() == []


@pytest.mark.slow
def test_threads_get_their_own_replies(running):
    session, events = Session(running.root), [Event(type="message", text=str(n)) for n in range(50)]
    with ThreadPoolExecutor(8) as pool:
        assert [reply.id for reply in pool.map(session.emit, events)] == [event.id for event in events]


def test_async_calls_keep_their_order_and_leave_the_loop_free(running):
    sidecar = control.holder(state_dir(running))

    async def talk():
        async with AsyncSession(running.root) as session:
            os.kill(sidecar, signal.SIGSTOP)
            try:
                calls = [asyncio.create_task(session.message(str(number))) for number in range(20)]
                await asyncio.sleep(0)
                assert not any(call.done() for call in calls)
            finally:
                os.kill(sidecar, signal.SIGCONT)
            await asyncio.gather(*calls)
            await session.record(OAUTH)
            assert (await session.why("OAuth"))[0].alternatives[0].name == "Magic links"
        return session

    events = journalled(running, asyncio.run(talk()))
    assert [event.text for event in events[:20]] == list(map(str, range(20)))
    assert events[-1].type == "session_end"
