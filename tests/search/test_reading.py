"""`log`, `show` and `why`, as a user runs them."""

import json
import os
import pty
import subprocess
import sys
from types import SimpleNamespace

import pytest

from historian.entries import working_log
from historian.install.git import install
from historian.protocols.events import Event
from historian.storage.journal import Journal
from tests.support.archive import entry

CODE = "".join(f"step_{number} = compute({number})\n" for number in range(20))


@pytest.fixture
def story(archive):
    """OAuth is chosen, fails and gives way to magic links; a queue is still being weighed."""
    oauth = entry(title="OAuth", author="agent", why="Known accounts.", timestamp="2025-01-10 09:00")
    chosen = archive.commit(oauth, message="Add OAuth", files={"src/oauth.py": CODE})
    links = entry(
        "AUTH-002",
        why="No redirect.",
        alternatives=[{"name": "Custom JWT", "reason": "Too much to own."}],
        timestamp="2025-02-01 10:05",
        type="library",
        tags=["signIn"],
        files=["src/links.py"],
        session="abc-123",
    )
    failure = {"went_wrong": "Deep links broke.", "timestamp": "2025-02-01 10:00", "replaced_by": links.link}
    failed = oauth.revise("model", status="BACKTRACKED", **failure)
    turned = archive.commit(failed, links, message="Use links", files={"src/links.py": "links\n"})
    archive.pend(entry("DB-001", "Queue", status="EXPLORING", timestamp="2025-03-01 08:00"))
    return SimpleNamespace(chosen=chosen, turned=turned, failed=failed)


def test_log_replays_in_order_with_reversed_entries_struck(historian, story):
    assert historian("log", "--reverse").out.splitlines() == [
        f"AUTH-001  BACKTRACKED  2025-02-01  {story.turned[:7]}   ~~OAuth~~",
        f"AUTH-002  ACTIVE       2025-02-01  {story.turned[:7]}   Magic links",
        "DB-001    EXPLORING    2025-03-01  pending   Queue",
    ]


def test_log_filters(historian, story):
    for options, expected in {
        "--status active --status EXPLORING": ["DB-001", "AUTH-002"],
        "--area auth": ["AUTH-002", "AUTH-001"],
        "--area aut": [],
        "--type library": ["AUTH-002"],
        "--tag sign_in": ["AUTH-002"],
        "--tag sign": [],
        "--path src/oauth.py": ["AUTH-001"],
        "--path src": ["AUTH-002", "AUTH-001"],
        "--session abc": ["AUTH-002"],
        "--since 2025-02-01T10:01": ["DB-001", "AUTH-002"],
        "--until 2025-02-01": ["AUTH-002", "AUTH-001"],
        "--since 2025-03 --until yesterday": ["DB-001"],
        "--pending": ["DB-001"],
        "-n 2 --reverse": ["AUTH-002", "DB-001"],
        "HEAD~2..HEAD~": ["AUTH-001"],
        "HEAD..HEAD": [],
    }.items():
        assert historian.ids("log", *options.split()) == expected, options
        assert [line.split()[0] for line in historian("log", *options.split()).out.splitlines()] == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "--since", "soon"], "not a date"),
        (["log", "-n", "0"], "not a number"),
        (["log", "nowhere..HEAD"], "not a commit"),
        (["log", "--", "--all"], "not a commit"),
        (["log", "--path", "../elsewhere"], "not a path in this repository"),
        (["show", "AUTH-404"], "No entry is called AUTH-404"),
        (["why", "README.md:9"], "has no line 9"),
    ],
)
def test_bad_arguments_name_the_cause(historian, arguments, cause):
    done = historian(*arguments)
    assert done.code and cause in done.err and not done.out


def test_json_has_the_fixed_fields(historian, story):
    pending, links, _ = json.loads(historian("log", "--json").out)
    fixed = {"id": "AUTH-002", "status": "ACTIVE", "title": "Magic links", "source": None}
    assert links.items() >= {**fixed, "commit": story.turned, "reason": "No redirect."}.items()
    assert (pending["commit"], pending["state"]) == (None, "pending")


def test_show_tells_who_made_each_change_and_in_which_commit(historian, archive, story):
    corrected = story.failed.revise("user", went_wrong="The rate limit.")
    archive.pend(corrected, corrected.revise("agent", retired=True))

    life = [
        line[20:].strip() for line in historian("show", "AUTH-001").out.partition("Life\n")[2].splitlines()
    ]
    assert life == [
        "agent  recorded as ACTIVE: Known accounts.",
        f"{story.chosen[:7]} Add OAuth (Dev)",
        "model  ACTIVE → BACKTRACKED: Deep links broke.",
        "replaced by AUTH-002",
        f"{story.turned[:7]} Use links (Dev)",
        'user   changed what went wrong, which was "Deep links broke."',
        "agent  retired",
        "pending",
    ]
    revisions = json.loads(historian("show", "AUTH-001", "--json").out)["life"]
    assert [each["author"] for each in revisions] == ["agent", "model", "user", "agent"]
    assert "(retired)" in historian("log").out


def test_entries_that_share_an_id_are_both_shown(historian, archive):
    other = entry(title="Passkeys")
    archive.commit(entry(), other)
    assert f"AUTH-001#{other.key[:6]}" in historian("log").out
    assert historian("show", "AUTH-001").out.count("Life") == 2


def test_show_opens_the_turn_that_an_entry_came_from(historian, archive):
    prompt = Event(type="prompt", session="s", text="Drop OAuth")
    journal = Journal(archive.project.workspace().repository.state_dir)
    for event in (prompt, Event(type="turn_end", session="s", text="Moved to links.")):
        journal.append(event, done=True)
    archive.pend(entry(session="s", turn=prompt.id), entry("DB-001", session="s", turn="gone"))

    assert "User         Drop OAuth" in historian("show", "AUTH-001", "--source").out
    assert "is not here" in historian("show", "DB-001", "--source").err


def test_why_gives_the_reason_the_replacement_and_the_commits(historian, archive, story):
    out = historian("why", "why didn't we use OAuth?", cwd=archive.clone().project.root).out
    for expected in ("Deep links broke.", "AUTH-002 ACTIVE Magic links", story.turned[:7], story.chosen[:7]):
        assert expected in out
    assert "~~Custom JWT~~: Too much to own." in historian("why", "jwt").out


@pytest.mark.parametrize("question", ["kafka", "", '"', "a/b.c", "x" * 5000, "\udcff", "数据库", ":1", "~"])
def test_why_says_when_nothing_is_recorded(historian, story, question):
    assert historian("why", question).out == "Nothing is recorded about that.\n"
    assert historian.ids("why", question) == []


def test_why_says_when_there_is_no_such_file(historian, story):
    assert "There is no file src/auht.py:4" in historian("why", "src/auht.py:4").err


def test_why_follows_a_line_through_edits_and_renames(historian, archive):
    project = archive.project
    archive.commit(entry(), entry("UI-001", "Unrelated", files=["ui.py"]), files={"old.py": CODE})
    archive.commit(entry("DB-001", "Cache"), files={"old.py": CODE + "cache = make_cache()\n"})
    (project.root / "src").mkdir()
    archive.git("mv", "old.py", "src/new é.py")
    archive.git("commit", "-qm", "Move")
    project.commit("Tidy", {"src/new é.py": CODE + "cache = make_cache(size=1)\n"})
    archive.pend(entry("API-001", "Pending", files=["old.py"]))

    assert historian.ids("why", "src/new é.py:3") == ["AUTH-001"]
    assert historian.ids("why", "new é.py:21", cwd=project.root / "src") == ["DB-001"]
    assert historian.ids("why", "src/new é.py")[0] == "AUTH-001"
    assert set(historian.ids("why", "src/new é.py")) == {"AUTH-001", "DB-001", "API-001"}
    assert set(historian.ids("why", "old.py")) == {"AUTH-001", "DB-001", "API-001"}
    assert historian.ids("why", "README.md") == []


def test_why_puts_the_dead_end_that_was_asked_about_before_its_replacement(historian, archive):
    links = entry("AUTH-002", why="OAuth failed: OAuth redirects, OAuth scopes, OAuth again.")
    failure = {"status": "BACKTRACKED", "went_wrong": "Deep links broke. " * 30, "replaced_by": links.link}
    archive.commit(entry(title="Sign in through OAuth providers", **failure), links)
    assert historian.ids("why", "why didn't we use OAuth?") == ["AUTH-001", "AUTH-002"]
    assert historian.ids("why", "OAuth", "-n", "1") == ["AUTH-001"]
    assert historian.ids("why", "magic links")[0] == "AUTH-002"


def test_of_one_commits_entries_those_that_name_the_file_or_the_line_come_first(historian, archive):
    named = [entry("DB-001", "Pool", files=["a.py"]), entry("DB-002", "Retry", files=["a.py"])]
    archive.commit(*named, entry(), files={"a.py": "pool = 4\nretry = 2\n"})
    archive.project.commit("More", {"a.py": "pool = 4\nretry = 2\n\nprint(pool)\n"})
    assert historian.ids("why", "a.py:1") == ["DB-001", "DB-002", "AUTH-001"]
    assert historian.ids("why", "a.py:2") == ["DB-002", "DB-001", "AUTH-001"]
    assert historian.ids("why", "a.py:4")[0] == "DB-001"
    assert "no entry is tied to line 4 itself" in historian("why", "a.py:4").out
    assert "no entry is tied" not in historian("why", "a.py:1").out


def test_an_entry_judged_late_explains_the_commit_it_describes(historian, archive):
    described = archive.project.commit("Code", {"a.py": "a\n"})
    archive.commit(entry(describes=described), files={"b.py": "b\n"})
    assert historian.ids("why", "a.py:1") == ["AUTH-001"]
    assert historian.ids("why", "b.py:1") == []


def test_a_shallow_clone_says_so_and_blames_nothing_on_its_edge(historian, archive, story):
    root = archive.clone("--depth=1").project.root
    assert "git fetch --unshallow" in historian("log", cwd=root).err
    assert historian.ids("why", "README.md:1", cwd=root) == []


def test_an_edit_to_the_log_is_read_first_and_a_broken_log_is_named(historian, archive, story):
    project = archive.project
    install(*project.parts())
    working_log.refresh(*project.parts())
    project.write("DECISIONS.md", project.read("DECISIONS.md").replace("Queue", "Job queue"))
    assert "Job queue" in historian("log").out

    broken = project.read("DECISIONS.md").replace("EXPLORING", "MAYBE")
    project.write("DECISIONS.md", broken)
    done = historian("log")
    assert "DECISIONS.md, line" in done.err and "MAYBE" in done.err
    assert (done.code, len(done.out.splitlines()), project.read("DECISIONS.md")) == (0, 3, broken)


def test_a_read_only_repository_can_be_read(historian, archive, story, monkeypatch):
    git_dir, allowed = archive.project.root / ".git", os.access

    def access(path, mode):  # permissions would not stop root
        return allowed(path, mode) and not (mode == os.W_OK and str(path).startswith(str(git_dir)))

    monkeypatch.setattr(os, "access", access)
    assert historian.ids("log") == ["DB-001", "AUTH-002", "AUTH-001"]
    assert not list(git_dir.glob("historian/index*"))


def test_a_pipe_loads_no_terminal_library(archive, story):
    done = archive.project.run(sys.executable, "-X", "importtime", "-m", "historian", "log")
    assert "Queue" in done.stdout and " rich" not in done.stderr


def test_on_a_terminal_users_text_is_neither_markup_nor_escape_codes(archive):
    archive.commit(entry(title="[red]Links[/red] :smile:", status="BACKTRACKED"), message="\x1b]0;owned\x07")
    screen, device = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "LINES": "50", "NO_COLOR": ""}
    for arguments in (["log"], ["show", "AUTH-001"]):
        command = [sys.executable, "-m", "historian", *arguments]
        subprocess.run(command, cwd=archive.project.root, stdout=device, env=env, check=True)
    shown = os.read(screen, 65536).decode()
    os.close(screen), os.close(device)

    assert "9m[red]Links[/red] :smile:" in shown  # struck through
    assert "owned" in shown and "\x1b]" not in shown and "\x07" not in shown


@pytest.mark.parametrize("question", ["", " \t"])
def test_an_empty_question_is_pointed_out(historian, question):
    assert historian("why", question).err == "The question is empty.\n"
