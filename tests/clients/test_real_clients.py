"""The real Codex, Gemini CLI, OpenCode and Copilot, driven against a scripted model."""

import sys

import pytest

from tests.support.agents import Codex, Copilot, Gemini, OpenCode
from tests.support.scripted_anthropic import text

pytestmark = pytest.mark.slow

OPTIONS = """Two ways to add sign-in:

**Option A: Magic links**
Cons: waits for an email

**Option B: OAuth providers**
Pros: one tap

Which do you prefer?"""
WALL = (
    "OAuth redirect URLs don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
)
WHY = "Redirects fail with iOS deep links."
BACKTRACK = {"title": "OAuth providers", "status": "BACKTRACKED", "replacement": "Magic links", "why": WHY}
COMMIT = "git add -A && git commit -m 'Add sign-in'"
BRIEFING = "Historian keeps this repository's decision log"

every_client = pytest.mark.parametrize("client", [Codex, Gemini, OpenCode, Copilot], ids=lambda c: c.name)


def start(project, *clients):
    """Claude Code is wired too, since OpenCode reads its skills and Copilot runs its hooks."""
    agents = [client(project) for client in clients]
    project.historian("init", "--client=claude-code", *(f"--client={client.name}" for client in clients))
    project.historian("start")
    project.wait_until_idle()
    return agents


@every_client
def test_the_backtrack_story(project, client):
    (agent,) = start(project, client)
    script = [
        [text(OPTIONS)],
        [agent.write("auth.py", "import oauth")],
        [text("OAuth is wired up.")],
        [text(WALL), agent.rewrite("auth.py", "import oauth", "import magic_links")],
        [text("Sign-in works on the phone now.")],
        [agent.historian("record_decision", **BACKTRACK, updates="AUTH-001")],
        [text("Noted in the log.")],
        [agent.shell(COMMIT)],
        [text("It is committed.")],
    ]
    with agent.model(script), agent.interactive() as terminal:
        terminal.enter("Help me add user authentication.")
        terminal.wait_for("tracking these options")
        assert "Waiting on:" in project.read("DECISIONS.md")
        terminal.enter("Option B, because users expect it.")
        terminal.wait_for("OAuth is wired up.")
        terminal.enter("Try it on the phone.")
        terminal.wait_for("Accurate?")
        terminal.enter("Commit it.")
        terminal.wait_for("your decisions stay pending" if client is Gemini else "Look right?")
        if client is Copilot:  # the others cannot ask, so they only tell
            terminal.accept("Do you want to allow")
        terminal.wait_for("It is committed.")
    if client is Gemini:
        project.historian("commit")

    heard = agent.heard()
    assert heard[0].count(BRIEFING) == 1 and "Log a choice or dead end" in heard[0]
    assert heard[5].count("was AUTH-001, “OAuth providers”, just abandoned") == 1
    assert "asked if they are right" in heard[7]
    oauth, links = project.committed_file()
    assert (oauth.id, oauth.status, oauth.reason) == ("AUTH-001", "BACKTRACKED", WHY)
    assert (links.status, links.title, oauth.replaced_by) == ("ACTIVE", "Magic links", links.link)
    assert "Decisions:\n- AUTH-001 BACKTRACKED" in project.git("log", "-1", "--format=%B")
    assert project.git("ls-files", ":!.decisions").split() == ["README.md", "auth.py"]
    assert project.git("status", "--porcelain") == ""
    assert project.historian("doctor").stdout == "Nothing is wrong.\n"


@every_client
def test_a_commit_is_held_once_for_an_unrecorded_backtrack(project, client):
    (agent,) = start(project, client)
    project.historian("config", "commit-check-in", "notice")
    script = [
        [agent.write("auth.py", "import oauth")],
        [text(WALL), agent.rewrite("auth.py", "import oauth", "import magic_links")],
        [agent.shell(COMMIT)],
        [agent.historian("record_decision", **BACKTRACK, area="AUTH")],
        [agent.shell(COMMIT)],
        [text("It is committed.")],
    ]
    with agent.model(script), agent.interactive() as terminal:
        terminal.enter("Add sign-in and commit.")
        terminal.wait_for("It is committed.")
    assert "Still to run: git add, git commit." in agent.heard()[3]
    assert project.git("rev-list", "--count", "HEAD") == "2"
    if client is Gemini:
        project.commit("The user's next commit", {"other.py": ""})
    assert "AUTH-001 BACKTRACKED: OAuth providers" in project.git("log", "-1", "--format=%B")


@every_client
def test_a_headless_run_is_never_asked_and_leaves_a_draft(project, client):
    (agent,) = start(project, client)
    script = [
        [agent.write("auth.py", "import oauth")],
        [text(WALL), agent.rewrite("auth.py", "import oauth", "import magic_links")],
        [text("The task's own answer.")],
    ]
    with agent.model(script):
        output = agent.headless("Add sign-in.").stdout
    assert output.strip().endswith("The task's own answer.") and len(agent.heard()) == len(script)
    project.wait_until_idle()
    assert "OAuth" in project.historian("review").stdout and project.entries() == []


def test_a_dead_end_recorded_in_one_client_warns_in_the_others(project):
    codex, gemini, opencode = start(project, Codex, Gemini, OpenCode)
    dead_end = {"title": "Celery for background jobs", "why": "Its workers leak file handles."}
    script = [
        [codex.historian("record_decision", **dead_end, status="BACKTRACKED", area="JOBS"), text("Done.")]
    ]
    with codex.model(script):
        codex.headless("Give up on that queue.")
    assert [entry["id"] for entry in project.entries()] == ["JOBS-001"]

    with gemini.model([[text("That was tried before.")]]):
        gemini.headless("Let's use Celery for the background jobs.")
    assert dead_end["why"] in gemini.heard()[0].partition("Let's use Celery")[2]

    with opencode.model([[opencode.write("requirements.txt", "celery==5.4")], [text("I see.")]]):
        opencode.headless("Send the mail later.")
    before, after = opencode.heard()
    assert after.count(dead_end["why"]) == before.count(dead_end["why"]) + 1


@pytest.mark.parametrize("client", [Gemini, OpenCode], ids=lambda c: c.name)
def test_the_slash_command_goes_off_the_record(project, client):
    (agent,) = start(project, client)
    if client is OpenCode:
        agent.headless_flags = ("run", "--command", "historian")
    with agent.model([[text("Paused.")]]):
        agent.headless("pause" if client is OpenCode else "/historian pause")
    assert "The user ran `/historian pause`" in agent.heard()[0]
    assert "paused" in project.historian("status").stdout.lower()


@every_client
def test_a_client_still_works_when_historian_is_deleted_without_uninstall(project, client, tmp_path):
    agent = client(project)
    (tmp_path / "gone").symlink_to(sys.prefix)
    python = str(tmp_path / "gone/bin/python")
    project.run(python, "-I", "-m", "historian", "init", "--client=claude-code", f"--client={client.name}")
    assert python in project.read(".claude/settings.local.json")
    (tmp_path / "gone").unlink()
    script = [[agent.write("auth.py", "import oauth")], [agent.shell(COMMIT)], [text("It is committed.")]]
    with agent.model(script):
        done = agent.headless("Add sign-in and commit.")
    assert "It is committed." in done.stdout and project.git("show", "HEAD:auth.py") == "import oauth"
    assert "No such file" not in done.stdout + done.stderr and BRIEFING not in agent.heard()[0]


def test_opencode_names_what_is_pending_at_its_exit(project):
    (agent,) = start(project, OpenCode)
    project.historian("record", "Use SQLite", "--area=DB")
    with agent.model([[text("All done.")]]), agent.interactive() as terminal:
        terminal.enter("Look around.")
        terminal.wait_for("All done.")
        terminal.enter("/exit")
        screen = terminal.wait_for("[exited]", seconds=60)
    assert screen.count("Historian: still pending: DB-001.") == 1, screen


@pytest.mark.parametrize("client", [Codex, Gemini], ids=lambda c: c.name)
def test_a_client_that_erases_its_last_notice_names_what_is_pending_at_its_next_start(project, client):
    (agent,) = start(project, client)
    project.historian("record", "Use SQLite", "--area=DB")
    with agent.model([[text("All done.")]]), agent.interactive() as terminal:
        terminal.enter("Look around.")
        assert "still pending: DB-001." in terminal.wait_for("All done.")


@every_client
def test_what_is_pending_stays_out_of_a_headless_answer(project, client):
    (agent,) = start(project, client)
    project.historian("record", "Use SQLite", "--area=DB")
    with agent.model([[text("All done.")]]):
        assert agent.headless("Look around.").stdout.strip() == "All done."


def test_a_record_made_in_codexs_sandbox_is_kept(project):
    (codex,) = start(project, Codex)
    codex.flags = ("--sandbox", "workspace-write")
    record = f"{sys.executable} -m historian record 'Use SQLite' --area DB --why 'One file.'"
    with codex.model([[codex.shell(f"echo Started $((1 + 1)); {record}")], [text("Done.")]]):
        codex.headless("Pick a database.")
    if "Started 2" not in codex.heard()[1]:
        pytest.skip("Codex cannot set up its sandbox on this system")
    assert "kept in DECISIONS.md" in codex.heard()[1]
    ((entry, *_),) = project.workspace().ledger.pending()  # read in by the hook at the end of the turn
    assert (entry.id, entry.author, entry.confirmed) == ("DB-001", "agent", False)
