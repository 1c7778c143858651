import shlex
import shutil

import pytest

from historian.commits import pending
from historian.git import commit_command
from historian.install import git as wiring
from historian.protocols.entry import Entry
from historian.storage.ledger import Owner
from tests.support.tiers import first_quick
from tests.support.wired import Wired


@pytest.mark.parametrize("either", ["file", None], ids=["file", "folder"], indirect=True)  # both are quick
@pytest.mark.parametrize("options", first_quick([], ["-a"], ["base.py"], ["-i", "base.py"], ["-s"], ["-v"]))
def test_an_entry_goes_with_the_commit_and_the_log_empties(either, options):
    either.record("tokens")
    either.check(["base"], ["tokens"])
    either.stage("base.py")
    either.git("commit", "-m", "Change", *options)
    either.check(["base", "tokens"])
    assert either.carried() == either.listed() == ["tokens"]
    assert either.git("log", "-1", "--format=%(trailers:key=Decision,valueonly)") == "AUTH-002"


def test_commit_patch(either):
    either.record("tokens")
    either.write("base.py", "changed\n")
    assert "DECISIONS" not in either.git("commit", "-p", "-m", "Change", input="y\n").partition("[main")[0]
    either.check(["base", "tokens"])


def test_the_first_commit(tmp_path, server):
    repo = Wired.create(tmp_path / "new", first_commit=False).wire(server)
    repo.record("tokens")
    repo.write("a.py", "a\n")
    repo.git("add", "-A")
    repo.git("commit", "-m", "First")
    repo.check(["tokens"])
    repo.git("update-ref", "-d", "HEAD")
    repo.refresh()
    repo.check([], ["tokens"], ["A  a.py"])


def test_a_commit_without_entries_leaves_the_log_alone(either):
    either.stage("a.py")
    either.git("commit", "-m", "Plain")
    assert (either.message(), either.git("show", "--format=", "--name-only")) == ("Plain", "a.py")


@pytest.mark.parametrize("options", first_quick([], ["-v"], ["-s"]))
def test_the_editor_shows_the_section_and_edits_to_it_stand(repo, options):
    repo.record("tokens")
    repo.stage("a.py")
    repo.git(
        "commit", *options, env=repo.editor('sed -i -e "1s/^/Subject/" -e "s/Because of/Thanks to/" "$1"')
    )
    assert repo.message().startswith("Subject\n\nDecisions:\n")
    assert repo.message().count("Thanks to tokens") == repo.message().count("Decision: AUTH-001") == 1
    repo.check(["tokens"])


@pytest.mark.parametrize(
    ("script", "listed"),
    [
        ('echo Subject > "$1"', ["tokens"]),
        ('echo Subject >> "$1"', ["tokens"]),
        ('sed -i -e "1s/^/Subject/" -e "/^Decision\\|AUTH\\|Why/d" "$1"', []),
    ],
)
def test_other_ways_to_write_the_message(repo, script, listed):
    repo.record("tokens")
    repo.stage("a.py")
    repo.git("commit", env=repo.editor(script))
    assert (repo.git("log", "-1", "--format=%s"), repo.listed()) == ("Subject", listed)
    repo.check(["tokens"])


@pytest.mark.parametrize("mark", [";", "auto"])
def test_another_comment_character(repo, mark):
    repo.git("config", "core.commentChar", mark)
    repo.record("tokens")
    repo.stage("a.py")
    assert repo.run("git", "commit", "-v", env=repo.editor("true"), check=False).returncode
    repo.git("commit", "-v", "-e", "-m", "#12 Subject", env=repo.editor("true"))
    assert repo.message().startswith("#12 Subject\n\nDecisions:") and repo.message().endswith("AUTH-001")


@pytest.mark.parametrize("options", first_quick(["-m", ""], [], ["-v"], ["-s"], ["-a"], ["-t", "README.md"]))
def test_an_empty_or_untouched_message_still_aborts(either, options):
    either.record("tokens")
    either.stage("a.py")
    assert either.run("git", "commit", *options, env=either.editor("true"), check=False).returncode
    either.check(["base"], ["tokens"], ["A  a.py"])


@pytest.mark.parametrize("options", first_quick([], ["-a"], ["a.py"], ["--amend"]))
@pytest.mark.parametrize(
    "failing", first_quick("core.editor=false", "gpg.program=false", "hook.lint.command=false")
)
def test_a_commit_that_git_gives_up_leaves_nothing_staged(either, failing, options):
    if failing.startswith("hook") and either.git_version() < (2, 54):
        pytest.skip("this git runs no hooks from its configuration")
    either.record("tokens")
    either.stage("a.py")
    how = {"core": [], "gpg": ["-Sm", "Change"], "hook": ["-m", "Change"]}[failing.partition(".")[0]]
    event = ["-c", "hook.lint.event=pre-commit"] if failing.startswith("hook") else []
    assert either.run("git", "-c", failing, *event, "commit", *how, *options, check=False).returncode
    either.wait_for(lambda: not any("decisions" in line.lower() for line in either.status()))
    assert wiring.diagnose(*either.parts()) == []
    either.check(["base"], ["tokens"], ["A  a.py"])
    either.git("commit", "--no-verify", "-em", "Quick", env=either.editor("true"))
    assert either.message() == "Quick"
    either.check(["base"], ["tokens"])


def test_what_is_staged_while_the_editor_is_open_stays_staged_when_it_fails(repo):
    repo.record("tokens")
    repo.stage("a.py")
    repo.run("git", "commit", env=repo.editor("echo b >b.py; git add b.py; false"), check=False)
    repo.wait_for(lambda: repo.status() == ["A  a.py", "A  b.py"])
    assert repo.pending() == ["tokens"]


def test_a_dropped_entry_is_not_carried_by_a_retry(either):
    entry = either.record("tokens")
    either.stage("a.py")
    either.run("git", "commit", env=either.editor("false"), check=False)
    either.workspace().ledger.drop(entry.key)
    either.git("commit", "-m", "Again")
    either.check(["base"])


@pytest.mark.parametrize(
    ("fate", "options"), first_quick(("forget", []), ("drop", []), ("forget", ["-e"]), ("", ["--no-verify"]))
)
def test_the_message_of_a_failed_commit_loses_the_entries_that_the_retry_lacks(repo, fate, options):
    entry = repo.record("tokens")
    repo.stage("a.py")
    repo.run("git", "commit", env=repo.editor('sed -i "1s/^/Subject/" "$1"; false'), check=False)
    repo.wait_for(lambda: repo.status() == ["A  a.py"])
    if fate:
        getattr(repo.workspace().ledger, fate)(entry.key)
    repo.git("commit", "-F", ".git/COMMIT_EDITMSG", "--cleanup=strip", *options, env=repo.editor("true"))
    assert repo.message() == "Subject"
    repo.check([], [] if fate else ["tokens"])


def test_the_message_of_an_undone_commit_loses_a_forgotten_entry_and_keeps_the_rest(repo):
    secret = repo.record("secret")
    repo.decide("tokens")
    repo.git("reset", "--soft", "HEAD~")
    repo.workspace().ledger.forget(secret.key)
    repo.git("commit", "-C", "ORIG_HEAD")
    assert repo.listed() == repo.carried() == ["tokens"] and secret.id not in repo.message()


def test_nothing_to_commit_stays_nothing_to_commit_and_names_the_way(either, server):
    either.record("tokens")
    for _ in range(2):
        assert "nothing to commit" in either.git("commit", "-am", "None", check=False)
        assert "historian commit" in server.said.pop()
    either.check(["base"], ["tokens"])
    either.git("commit", "--allow-empty", "-m", "Decide")
    either.check(["base", "tokens"])


def test_a_log_added_by_force_is_committed_as_any_other(plain, server):
    for layout, path in (("folder", ".decisions/"), ("file", "DECISIONS.md")):
        plain.wire(server, layout).record(layout)
        plain.git("add", "-f", "DECISIONS.md")
        plain.git("commit", "-m", "Decide")
        (committed,) = plain.git("show", "--format=", "--name-only").splitlines()
        assert committed.startswith(path) and plain.git("show", f"HEAD:{committed}").startswith("====")
        assert plain.listed() == [layout]
    plain.check(["folder", "file"])


@pytest.mark.parametrize(
    "command",
    first_quick(
        "fix", "commit --amend -C HEAD", "commit --amend -qa -F README.md", "commit --amend -m New first.py"
    ),
)
def test_other_forms_of_amend(either, command):
    either.git("config", "alias.fix", "commit --amend --no-edit")
    either.decide("first")
    either.record("second")
    either.git(*command.split())
    assert either.carried() == either.listed() == ["first", "second"]
    either.check(["base", "first", "second"])


def test_a_commit_from_a_subfolder(either):
    either.record("tokens", files=["src/a.py"])
    either.stage("src/a.py")
    either.git("-C", "src", "commit", "-m", "Change", "a.py")
    either.check(["base", "tokens"])


def test_a_failed_signature_loses_nothing(either):
    either.record("tokens")
    either.stage("a.py")
    assert either.run("git", "-c", "gpg.program=false", "commit", "-Sm", "Change", check=False).returncode
    either.git("commit", "-m", "Change")
    assert either.listed() == ["tokens"]
    either.check(["base", "tokens"])


@pytest.mark.parametrize(
    "options", first_quick(["--no-edit"], ["-m", "New"], ["--no-edit", "--reset-author"], [])
)
@pytest.mark.parametrize("more", [[], ["second"]])
def test_amend_keeps_the_commits_entries(either, options, more):
    either.decide("first")
    for title in more:
        either.record(title)
    either.git("commit", "--amend", *options, env=either.editor("true"))
    assert either.carried() == either.listed() == ["first", *more]
    either.check(["base", "first", *more])
    assert either.message().count("Decisions:") == either.message().count("Decision: AUTH-002") == 1
    assert {s.commit for s in either.workspace().ledger.committed_on("main")} == set(
        either.git("rev-list", "-2", "HEAD").split()
    )


def test_amend_with_a_correction_replaces_the_item(either):
    either.store(either.decide("first").revise("user", why="The rate limit"))
    either.git("commit", "--amend", "--no-edit")
    assert "The rate limit" in either.message() and "Because" not in either.message()
    assert "Because of first" not in either.git("show")
    either.check(["base", "first"])


def test_a_message_that_mentions_amend_is_no_amend(repo):
    repo.decide("first")
    repo.decide("second", "-m", "--amend", "-m", "use --amend less")
    assert repo.carried() == repo.listed() == ["second"]


@pytest.mark.parametrize(
    ("line", "amend"),
    [
        ("--amend", True),
        ("-qa --amen -m New", True),
        ("-m=x --amend", True),
        ("-Skey --amend", True),
        ("-am --amend", False),
        ("--mess --amend", False),
        ("--trailer --amend", False),
        ("--amend --no-amend", False),
        ("-m x -- --amend", False),
        ("'-mstop using --amend'", False),
    ],
)
def test_an_amend_is_read_from_the_arguments(line, amend):
    assert commit_command.parse(shlex.split(line)).amend == amend


@pytest.mark.parametrize(
    "options", first_quick(["--no-edit"], ["-m", "New"], ["--no-edit", "--reset-author"], [])
)
@pytest.mark.parametrize("others", [[], ["kept"]])
def test_forget_then_amend_takes_the_entry_out_of_the_commit(either, options, others):
    for title in others:
        either.record(title)
    entry = either.record("private")
    either.stage("a.py")
    either.git("commit", "-m", "Change")
    assert "--amend" in either.historian("forget", entry.id).stdout
    either.git("commit", "--amend", *options, env=either.editor("true"))
    assert "private" not in either.git("log", "-p") and entry.id not in either.message()
    assert ("Decisions:" in either.message()) == bool(others)
    either.check(["base", *others])
    assert "private" not in "".join(path.read_text() for path in either.root.glob(".decisions/*"))


@pytest.mark.parametrize("committed", [False, True])
def test_a_forgotten_title_does_not_stay_in_its_replacements_reason(either, committed):
    dead_end = ["Buy from Acme", "--area=DB", "--status=BACKTRACKED", "--why=Too dear"]
    either.historian("record", *dead_end, "--replacement=Build it")
    either.stage("a.py")
    if committed:
        either.git("commit", "-m", "Change")
    either.historian("forget", "DB-001")
    either.git("commit", *(["--amend", "--no-edit"] if committed else ["-m", "Change"]))
    shown = either.git("log", "-p") + either.historian("show", "DB-002", "--json").stdout
    assert "Acme" not in shown and "Too dear" not in shown
    either.check(["base", "Build it"])


def test_a_long_section_is_cut_and_says_how_many_more_there_are(either):
    ws = either.workspace()
    for number in range(60):
        ws.ledger.add(
            Entry(id=f"DB-{number + 1:03}", title=f"Choice {number}", why="Because"),
            Owner.here(ws.repository),
        )
    either.stage("a.py")
    either.git("commit", "-m", "Change")
    assert (len(either.listed()), len(either.carried())) == (20, 60) and "and 40 more" in either.message()
    either.record("late")
    either.git("commit", "--amend", "--no-edit")
    assert either.message().count(" more ") == 1 and "and 41 more" in either.message()
    assert len(either.entries()) == 62


@pytest.mark.parametrize("options", [[], ["--amend"]])
def test_no_verify_leaves_entries_pending(either, options):
    either.record("tokens")
    either.stage("a.py")
    either.git("commit", "--no-verify", "-m", "Quick", *options)
    either.check(["base"], ["tokens"])
    assert either.message() == "Quick"


def test_existing_trailers_stay_trailers(repo):
    repo.decide("tokens", "-m", "Co-authored-by: Dev <dev@example.com>", "--trailer", "Refs: 12")
    keys = repo.git("log", "-1", "--format=%(trailers:keyonly)").split()
    assert keys == ["Co-authored-by", "Refs", "Decision"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_a_signed_commit_verifies(repo, tmp_path):
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / "key"))
    (tmp_path / "signers").write_text(f"dev@example.com {(tmp_path / 'key.pub').read_text()}")
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingKey", str(tmp_path / "key"))
    repo.git("config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    repo.git("config", "log.showSignature", "true")
    repo.decide("tokens", "-S")
    assert repo.git("log", "-1", "--no-show-signature", "--format=%G?") == "G"
    assert repo.pending() == repo.status() == []


def test_split_work_takes_each_entry_with_its_files(either):
    either.record("api", files=["api/"])
    either.record("ui", files=["ui é.py"])
    either.record("general", files=["README.md"])
    either.stage("api/a.py")
    either.write("ui é.py", "ui\n")
    assert [e.title for e in pending.for_next_commit(*either.parts())] == ["api", "general"]
    either.git("commit", "-m", "API")
    assert (either.carried(), either.shown()) == (["api", "general"], ["ui"])
    either.git("add", "-A")
    either.git("commit", "-m", "UI")
    assert either.carried() == ["ui"]


def test_confirmed_only(repo):
    repo.git("config", "historian.confirmed-only", "true")
    repo.record("sure", confirmed=True)
    repo.decide("unsure")
    repo.check(["sure"], ["unsure"])


def test_committing_a_revision_settles_those_before_it(repo):
    first = repo.record("tokens")
    repo.store(first.revise("user").revise("user", title="cookies"))
    repo.decide("other")
    assert repo.workspace().ledger.get(first.revision).state == "committed"
    repo.check(["cookies", "other"])


def test_historian_commit_carries_entries_and_leaves_staged_work(either):
    assert "No entry is pending" in either.historian("commit", check=False).stderr
    either.record("tokens")
    either.stage("a.py")
    assert either.historian("summary").stdout.endswith("tokens\n\nDecision: AUTH-002\n")
    either.historian("commit", "-m", "Decide")
    assert either.listed() == ["tokens"]
    either.check(["base", "tokens"], [], ["A  a.py"])
