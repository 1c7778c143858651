"""The real Claude Code, driven through the whole loop against a scripted model."""

import json

import pytest

from historian.protocols.log_parser import parse_log
from tests.support.claude import Claude, rewind, said_to_model
from tests.support.project import Project
from tests.support.scripted_anthropic import MockAnthropic, text, tool

pytestmark = pytest.mark.slow

OPTIONS = """Three ways to add sign-in:

**Option A: Magic links**
Cons: waits for an email

**Option B: OAuth providers**
Pros: one tap

**Option C: Custom JWT**
Cons: we own the security

Which do you prefer?"""
WALL = (
    "OAuth redirect URLs don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
)
BACKTRACK = {"title": "OAuth providers", "status": "BACKTRACKED", "replacement": "Magic links"}
COMMIT = "git add -A && git commit -m 'Add sign-in' -m 'Co-Authored-By: Claude <noreply@example.com>'"


def call(name, **arguments):
    return [tool(f"mcp__historian__{name}", **arguments)]


def write(project, content):
    return tool("Write", file_path=str(project.root / "auth.py"), content=content)


@pytest.fixture
def wired(project):
    project.historian("config", "judge", "agent")
    project.historian("init", "--client", "claude-code")
    return project


def test_the_use_case_from_options_to_why(wired):
    script = [
        [text(OPTIONS)],
        [write(wired, "import oauth\n")],
        [text("OAuth is wired up.")],
        [text(WALL), write(wired, "import magic_links\n")],
        [text("Sign-in works on the phone now.")],
        call("record_decision", **BACKTRACK, updates="AUTH-001", why="Redirects fail with iOS deep links."),
        [text("Noted in the log.")],
        call("correct_decision", id="AUTH-001", why="The provider's rate limit.", from_user=True),
        [text("The entry is fixed.")],
        [tool("Bash", command=COMMIT)],
        [text("It is committed.")],
        call("search_decisions"),
        [text("The review is over.")],
    ]
    with MockAnthropic(script) as api, Claude(wired, api).interactive() as claude:
        wired.wait_until_idle()  # the session's first hook started it
        claude.enter("Help me add user authentication.")
        claude.wait_for("tracking these options as AUTH-001")
        assert "Waiting on:" in wired.read("DECISIONS.md")
        claude.enter("Option B, because users expect it.")
        claude.wait_for("OAuth is wired up.")
        claude.enter("Try it on the phone.")
        claude.wait_for("Redirects fail with iOS deep links. Accurate?")
        claude.enter("no, it was the rate limit")
        claude.wait_for("The entry is fixed.")
        claude.enter("Commit it.")
        print(claude.wait_for("Look right?"))
        claude.accept("Do you want to proceed?")
        claude.wait_for("It is committed.")
        claude.enter("/historian")
        print(claude.wait_for("The review is over."))

    turns = [request for request in api.requests if request.get("tools")]
    assert "mcp__historian__record_decision" in [each["name"] for each in turns[0]["tools"]]
    assert "Historian keeps this repository's decision log" in said_to_model(turns[0])
    assert "was AUTH-001, “OAuth providers”, just abandoned" in said_to_model(turns[5])
    assert "asked if they are right:\n- AUTH-001 BACKTRACKED" in said_to_model(turns[7])
    assert "Nothing is pending." in said_to_model(turns[-1])

    oauth, links = wired.committed_file()
    assert (oauth.id, oauth.status, oauth.reason) == ("AUTH-001", "BACKTRACKED", "The provider's rate limit.")
    assert oauth.confirmed and oauth.replaced_by == links.link
    assert [each.name for each in oauth.alternatives] == ["Custom JWT"]
    assert (links.id, links.status, links.title) == ("AUTH-002", "ACTIVE", "Magic links")
    assert "Decisions:\n- AUTH-001 BACKTRACKED" in wired.git("log", "-1", "--format=%B")
    assert "Co-Authored-By" in wired.git("log", "-1", "--format=%(trailers)")
    assert parse_log(wired.read("DECISIONS.md")).entries == []
    assert wired.git("status", "--porcelain") == ""
    answer = json.loads(wired.historian("why", "--json", "why didn't we use OAuth?").stdout)[0]
    assert (answer["id"], answer["commit"]) == ("AUTH-001", wired.git("rev-parse", "HEAD"))


def test_a_backtrack_and_its_commit_in_one_turn(wired):
    wired.historian("config", "commit-check-in", "notice")
    wired.historian("start")
    wired.wait_until_idle()
    script = [
        [write(wired, "import oauth\n")],
        [text(WALL), write(wired, "import magic_links\n")],
        [tool("Bash", command=COMMIT)],
        call("record_decision", **BACKTRACK, area="AUTH", why="Redirects fail with iOS deep links."),
        [tool("Bash", command=COMMIT)],
        [text("It is committed.")],
    ]
    with MockAnthropic(script) as api, Claude(wired, api).interactive() as claude:
        claude.enter("Add sign-in and commit.")
        print(claude.wait_for("It is committed."))
    assert wired.git("rev-list", "--count", "HEAD") == "2"
    assert "AUTH-001 BACKTRACKED: OAuth providers" in wired.git("log", "-1", "--format=%B")


def test_a_headless_run_is_never_asked_and_keeps_its_output(wired):
    wired.historian("start")
    script = [
        call("record_decision", title="Keep sessions in SQLite", area="DB", why="One file."),
        [text(WALL), write(wired, "import magic_links\n")],
        [tool("Bash", command=COMMIT)],
        [text("The task's own answer.")],
    ]
    with MockAnthropic(script) as api:
        assert Claude(wired, api).headless("Add sign-in and commit.") == "The task's own answer.\n"
    assert "DB-001 ACTIVE" in wired.git("log", "-1", "--format=%B")


def test_the_tools_load_when_the_project_tracks_its_own_mcp_file(project):
    project.commit("Share servers", {".mcp.json": '{"mcpServers": {}}\n'})
    project.historian("init", "--client", "claude-code")
    with MockAnthropic([call("record_decision", title="Use SQLite", area="DB"), [text("Done.")]]) as api:
        Claude(project, api).headless("Pick a database.")
    assert [entry["id"] for entry in project.entries()] == ["DB-001"]
    assert project.git("status", "--porcelain") == ""


def test_a_clone_is_warned_of_a_dead_end_asked_for_in_other_words(wired, tmp_path):
    why = "The provider's redirect never reaches the app through iOS deep links."
    wired.historian(
        "record",
        "OAuth sign-in with Google and Apple",
        "--status",
        "BACKTRACKED",
        "--area",
        "AUTH",
        "--why",
        why,
    )
    commit = wired.commit("Use magic links", {"auth.py": "import magic_links\n"})
    wired.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.git("config", "historian.embedding-model", "")
    output = clone.historian("init", "--client", "claude-code").stdout
    if "by meaning" not in output:
        pytest.skip(f"no embedding model: {output}")
    clone.historian("start")
    clone.wait_until_idle()
    with MockAnthropic([[text("That was tried before.")]]) as api:
        Claude(clone, api).headless(
            "Add social login so people can authenticate with their existing accounts."
        )
    heard = said_to_model(next(request for request in api.requests if request.get("tools")))
    warning = heard[heard.rindex("Historian") :]
    assert commit[:7] in warning and "iOS deep links" in warning


@pytest.mark.parametrize("mode", ["auto", "dontAsk"])
def test_a_mode_without_dialogs_is_told_of_the_commit_and_not_asked(wired, mode):
    wired.historian("start")
    wired.wait_until_idle()
    wired.write("db.py", "")
    script = [
        call("record_decision", title="Keep sessions in SQLite", area="DB", why="One file."),
        [tool("Bash", command=COMMIT)],
        [text("It is committed.")],
    ]
    with MockAnthropic(script) as api, Claude(wired, api).interactive(mode) as claude:
        claude.enter("Pick a store and commit.")
        assert "Look right?" in claude.wait_for("It is committed.")
    assert "DB-001 ACTIVE" in wired.git("log", "-1", "--format=%B")


def test_a_rewound_pick_is_taken_back_before_the_next_commit(wired):
    wired.historian("config", "commit-check-in", "notice")
    wired.historian("start")
    wired.wait_until_idle()
    wired.write("auth.py", "")
    script = [
        [text(OPTIONS)],
        [text("OAuth is wired up.")],
        [text("Option A: Redis\nOption B: SQLite\n\nWhich cache?")],
        [tool("Bash", command=COMMIT)],
        [text("It is committed.")],
    ]
    with MockAnthropic(script) as api, Claude(wired, api).interactive() as claude:
        claude.enter("Help me add user authentication.")
        claude.wait_for("tracking these options as AUTH-001")
        claude.enter("Option B")
        claude.wait_for("OAuth is wired up.")
        claude.enter("Now a cache.")
        claude.wait_for("Redis; SQLite. Anything to add?")
        rewind(claude, "Option B")
        claude.enter("Option A, and commit.")
        assert "took back what the rewound turns had logged" in claude.wait_for("was a dead end.")
    assert [(entry.status, entry.title) for entry in wired.committed_file()] == [("ACTIVE", "Magic links")]
    assert "“OAuth providers” came from a turn that was rewound" in wired.historian("review").stdout


def test_in_a_work_tree_the_agent_records_there_and_its_edits_confirm_nothing(wired):
    log = wired.root / ".claude/worktrees/spike/DECISIONS.md"
    script = [
        [tool("EnterWorktree", name="spike")],
        call("record_decision", title="Use Redis", area="DB", why="Fast."),
        call("record_decision", title="Use Flask", area="WEB", why="Simple."),
        [tool("Read", file_path=str(log))],
        [tool("Edit", file_path=str(log), old_string="Fast.", new_string="Made up.")],
        [tool("Bash", command="sed -i s/Simple./Invented./ DECISIONS.md")],
        [text("It is recorded.")],
    ]
    with MockAnthropic(script) as api, Claude(wired, api).interactive() as claude:
        claude.enter("Try Redis in a work tree.")
        claude.wait_for("It is recorded.")
    pending = wired.workspace().ledger.pending()
    assert [(s.owner.branch, s.entry.why, s.entry.confirmed) for s in pending] == [
        ("worktree-spike", "Made up.", False),
        ("worktree-spike", "Invented.", False),
    ]
    assert "Use Redis" not in wired.read("DECISIONS.md")
