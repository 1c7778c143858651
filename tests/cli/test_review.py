"""`historian review` off a terminal."""

import re

import pytest

from historian.protocols.proposal import Proposal
from tests.support.commands import historian  # noqa: F401


@pytest.fixture
def review(project, request):
    for line, confidence in ((4, 0.4), (56, 0.9), (456, 0.6)):
        found = {"origin": "import", "source": "s.jsonl", "turn": f"{line}+1", "confidence": confidence}
        project.workspace().ledger.drafts.add(
            Proposal(title=f"Use plan {line}", area="DB", **found), str(line)
        )
    run = request.getfixturevalue("historian")
    return lambda *arguments, **options: run("review", *arguments, **options)


def test_imported_drafts_are_listed_as_they_were_found_with_their_lines(review):
    assert re.findall(r"s\.jsonl\S*", review().out) == ["s.jsonl:4", "s.jsonl:56", "s.jsonl:456"]


def test_confirming_all_says_that_drafts_still_wait(review):
    assert "3 still waiting" in review("--confirm").out


@pytest.mark.parametrize(("flag", "said"), [("--confirm", "Confirmed"), ("--drop", "Dropped")])
def test_several_can_be_named(project, review, flag, said):
    assert review("draft:2", "draft:3", "draft:2", flag).out.count(said) == 2
    assert len(project.workspace().ledger.drafts.numbers()) == 1


def test_a_wrong_name_or_a_shared_correction_changes_nothing(project, review):
    assert "no draft:9" in review("draft:1", "draft:9", "--drop", check=False).err
    assert "for one entry" in review("draft:1", "draft:2", "--title", "Same", check=False).err
    assert len(project.workspace().ledger.drafts.numbers()) == 3
