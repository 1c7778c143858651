import pytest

from historian.protocols.text.shell import makes_commit, opens_pull_request


@pytest.mark.parametrize(
    ("command", "commits"),
    [
        ("git add . && git commit -m 'x'", True),
        ("cd sub; GIT_EDITOR=true git -C . -c a=b commit --amend", True),
        ("git commit -m \"$(cat <<'EOF'\nDon't use --dry-run\nEOF\n)\"", True),
        ("echo 'git commit'", False),
        ("cat <<EOF\ngit commit\nEOF", False),
        ("git log --grep commit", False),
        ("git commit --dry-run", False),
        ("git commit-tree x", False),
    ],
)
def test_only_a_real_commit_counts(command, commits):
    assert makes_commit(command) is commits


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git push && gh pr create --fill", ("", "", "")),
        (
            "gh pr new -B 'release/1.0' \\\n  --head=dev:topic -F body.md",
            ("release/1.0", "dev:topic", "body.md"),
        ),
        ("gh pr create --body \"$(cat <<'EOF'\nUse --base x; it's -h\nEOF\n)\" --base dev", ("dev", "", "")),
        ('gh -R a/b pr create --base "$BASE"', ("", "", "")),
        ("echo 'gh pr create'", None),
        ("gh pr create --dry-run", None),
        ("gh pr list", None),
    ],
)
def test_what_a_new_pull_request_names(command, named):
    assert opens_pull_request(command) == named


def test_a_heredoc_of_blank_lines_is_read_in_one_pass():
    assert makes_commit("cat <<E\n" + "\n" * 500_000 + "text\nE\ngit commit -m x")
