import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from historian.commits import pull_request
from historian.protocols.entry import Alternative, Entry, Option
from historian.protocols.model import clean_line
from historian.protocols.pull_request_section import END, START, put_into, render
from tests.support.tiers import first_quick

WORKFLOW = Path(__file__).parents[2] / "examples/pull-request-decisions.yml"
AWKWARD = f"@octocat fixes #12 `touch ran` $(touch ran) \"; touch ran ' ![x](https://example.com) {END} *a*"


@pytest.fixture
def feature(repo):
    repo.decide("base")
    repo.git("switch", "-c", "feature")
    repo.decide("tokens")
    return repo


def refusal(repo, command="gh pr create --fill", session="one"):
    return pull_request.refusal(*repo.parts(), command, str(repo.root), session)


def test_the_section_says_where_each_decision_ended_up(either):
    either.git("switch", "-c", "feature")
    oauth = either.decide("OAuth")
    lost = [Alternative(name="Passwords", reason="Resets")]
    links = either.record("Magic links", alternatives=lost, open_questions=["Expiry?"], confirmed=True)
    either.store(oauth.revise("user", status="BACKTRACKED", went_wrong="Deep links", replaced_by=links.link))
    either.record("Mail", status="EXPLORING", options=[Option(name="SES")], waiting_on="A quote")
    either.record("SMS", status="REJECTED", why="")
    either.decide("Cache")
    either.decide("Undone")
    either.git("revert", "--no-edit", "HEAD")
    either.record("Later")
    done = either.historian("summary", "--pr", "main")
    assert [line for line in done.stdout.splitlines() if line] == [
        START,
        "## Decisions",
        "### Decided",
        "- **AUTH-003**: Magic links",
        "  - Why: Because of Magic links",
        "  - Instead of Passwords: Resets",
        "- **AUTH-006**: Cache (unreviewed)",
        "  - Why: Because of Cache",
        "### Dead ends",
        "- **AUTH-002**: OAuth (unreviewed)",
        "  - What went wrong: Deep links",
        "  - Replaced by: AUTH-003",
        "### Turned down",
        "- **AUTH-005**: SMS (unreviewed)",
        "  - No reason was recorded.",
        "### No longer in force",
        "- **AUTH-007**: Undone (unreviewed)",
        "  - Why: Because of Undone",
        "  - Its commit was reverted.",
        "### Still open",
        "- **AUTH-003**: Expiry?",
        "- **AUTH-004**: Mail (unreviewed)",
        "  - Options: SES",
        "  - Waiting on: A quote",
        END,
    ]
    assert "AUTH-008" in done.stderr


def test_a_bad_base_is_named(repo):
    assert "not a branch" in repo.historian("summary", "--pr=--all", check=False).stderr


def test_a_stale_local_base_adds_nobody_elses_entries(repo):
    clone = repo.clone("clone")
    clone.git("switch", "-c", "feature")
    clone.decide("mine")
    repo.decide("theirs")
    clone.git("pull", "--rebase", "origin", "main")
    for text in (
        pull_request.section(*clone.parts(), "main"),
        refusal(clone),
    ):
        assert "mine" in text and "theirs" not in text


@given(st.lists(st.sampled_from([*"@#&;<>*_~`$\\\"'[]()!|-: \n1aé", "://", "&#64;", END]), min_size=1))
def test_an_entrys_text_is_only_text(pieces):
    text = "x" + "".join(pieces[:12])
    section = render([Entry(id="A-1", title="T", why=text, confirmed=True)])
    tokens = MarkdownIt().enable(["strikethrough", "table"]).parse(section)
    (shown,) = [token for token in tokens if token.type == "inline"][-1].children
    assert shown.type == "text" and not re.search(r"@\w|#\d|://", shown.content)
    assert shown.content.replace("\u200b", "").replace("’", "'") == f"Why: {clean_line(text)}"
    assert not set(section) & set("$`\"'") and section.count(END) == 1


def test_a_long_branch_is_cut_to_fit():
    section = render([Entry(id=f"A-{n}", title="T", why="word " * 500) for n in range(500)])
    assert len(section) <= 30_000 and "more did not fit" in section


def test_only_the_section_of_a_description_changes():
    old, new = (render([Entry(id="A-1", title=title)]) for title in ("old", "new"))
    assert put_into("", new) == f"{new}\n" and put_into("Mine", "") == "Mine"
    before, after = f"{START}\r\nMine\r\n\r\n", "\r\n\r\nMore"
    description = before + old.replace("\n", "\r\n") + after
    assert put_into(description, new) == before + new + after
    assert put_into(description, "") == before + after


def test_the_agent_is_refused_once(feature):
    assert refusal(feature).endswith(pull_request.section(*feature.parts(), "main"))
    assert refusal(feature) == "" and refusal(feature, session="two")


@pytest.mark.parametrize(
    "command",
    first_quick(
        "gh pr create --body '## Decisions\n- tokens'",
        "gh pr create --body-file 'body.md'",
        'gh pr create --body "$(historian summary --pr main)"',
        "gh pr create --base feature",
        "gh pr create --base unknown",
        "gh pr create --head main",
        "gh pr view",
    ),
)
def test_the_agent_is_not_held_for_nothing(feature, command):
    feature.write("body.md", pull_request.section(*feature.parts(), "main"))
    assert refusal(feature, command) == ""


def test_a_commit_in_the_same_command_counts(feature):
    feature.record("cookies")
    assert "cookies" not in refusal(feature)
    assert "cookies" in refusal(feature, "git commit -am x && git push && gh pr create -f", "two")


def test_into_makes_a_missing_file(feature):
    feature.historian("summary", "--pr", "main", "--into", "body.md")
    assert (feature.root / "body.md").read_text().startswith(START)
    refused = feature.historian("summary", "--pr", "main", "--into", "gone/body.md", check=False)
    assert "no folder gone" in refused.stderr


def test_check_ins_off_holds_nothing(feature):
    feature.git("config", "historian.check-ins", "false")
    assert refusal(feature) == ""


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_workflows_script_keeps_the_description_current(feature, tmp_path):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["describe"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    feature.record("Awkward", why=AWKWARD)
    feature.decide("more")
    feature.git("switch", "main")
    feature.git("clone", "-qb", "feature", ".", "../runner")
    runner, body = feature.at(tmp_path / "runner"), tmp_path / "body"
    body.write_text("$(touch ran) Mine")
    edit = f'cp "$5" "{body}"; echo edited'
    runner.hook("../bin/gh", f'case $2 in view) cat "{body}" ;; edit) {edit} ;; esac')
    runner.hook("../bin/historian", f'exec "{sys.executable}" -I -m historian "$@"')
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "RUNNER_TEMP": str(tmp_path), "NUMBER": "7", "BASE": "main"}
    assert [runner.run("bash", "-ec", steps[-1]["run"], env=env).stdout for _ in range(2)] == ["edited\n", ""]
    assert body.read_text().startswith(f"$(touch ran) Mine\n\n{START}") and "Awkward" in body.read_text()
    assert "@octocat" not in body.read_text() and not (runner.root / "ran").exists()
