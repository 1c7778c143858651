"""Nothing is in force, rejected or retired without words that say so."""

import pytest

from historian.protocols.notes import LIMITED_STATUS, note_text
from tests.documents.records import content, decision, standing

BODY = "\n\n## Context\n\nMail gets lost.\n\n## Decision\n\nWe send it through a relay.\n"
STATUSES = {
    "ACTIVE": [
        *("Accepted", "✅ **APPROVED** (2024-02-01)", "implementable", "Fully implemented", "_Adopted_"),
        *("Akzeptiert", "Aceptada", "Acceptée", "Aprovado", "承認済み", "已采纳"),
        "Accepted; the proposal to split it was rejected",
        "Accepted\n\nRejected alternatives are listed below.",
        "Accepted\n\nSupersedes [3. Send directly](0003-direct.md)",
        "Accepté\n\nRemplace [ADR 3](0003-direct.md)",
        "Akzeptiert\n\nErsetzt ADR-3",
        "Accepted, partially superseded by ADR-9",
        "Partially superseded by ADR-9",
        "Superseded in part by ADR-9",
        "Superseded for newsletters by ADR-9",
        "Accepted. Amended by [9. Drop deprecated ciphers](0009-ciphers.md)",
        "Accepted\n\nSuperseded by: none",
        "Accepted (not superseded)",
        "~~Proposed~~ Accepted",
        "Proposed → Accepted",
        "- 2023-01-05 Proposed\n- 2023-02-01 Accepted",
        "Proposed | **Accepted** | Rejected | Superseded",
        "- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
    ],
    "EXPLORING": [
        *("Draft", "In consideration", "Under review", "Not yet accepted", "on-hold", "provisional"),
        *("Vorgeschlagen", "Propuesta", "Proposé", "Em revisão", "提案中", "承認待ち"),
        "Proposed [Proposed, Accepted, Rejected, etc.]",
        "Proposed. Owner: the platform team.",
        "Proposed (will be superseded by a later design)",
        "Proposed\n\nAccepted risks are listed below.",
    ],
    "REJECTED": [
        *(
            "Rejected",
            "Withdrawn",
            "Not accepted",
            "Abgelehnt",
            "rechazado",
            "Rejetée",
            "Rejeitada",
            "不採用",
        ),
    ],
    "BACKTRACKED": ["Reverted", "Abandoned in 2023"],
    "ended": [
        *("Replaced", "Deprecated", "Obsolete", "Superceded by ADR-9", "No longer relevant"),
        *("Ersetzt durch ADR-9", "Reemplazada por ADR-9", "Remplacée par l'ADR 9", "Substituído", "廃止"),
        "ADR-9 により置き換え",
        "Accepted\n\nSuperseded by [9. Only the API](0009-api.md)",
        "Accepted (2021-03-04), superseded by ADR 9",
        "This decision has been superseded by ADR 9.",
        "| Date | Status |\n|---|---|\n| 2021-03-04 | Accepted |\n| 2022-03-04 | Deprecated |",
    ],
    "not understood": [
        *("Rifiutato", "Marinating", "TBD", "Not implemented", "Never approved"),
        "[proposed | accepted | rejected | deprecated]",
        "{proposed, accepted, rejected}",
        "- Proposed\n- Accepted\n- Deprecated\n- Superseded",
    ],
}


@pytest.mark.parametrize(
    ("words", "expected"), [(words, expected) for expected, each in STATUSES.items() for words in each]
)
def test_a_status_section(words, expected):
    assert standing(f"# Use a relay\n\n## Status\n\n{words}{BODY}") == expected


@pytest.mark.parametrize(
    "top",
    [
        "---\nstatus: withdrawn # in March\n---\n# Use a relay",
        "---\ntitle: Mail: use a relay\nstatus: withdrawn\n---",
        '+++\ntitle = "Use a relay"\nstatus = "withdrawn"\n+++',
        "<!-- MIT -->\n\n---\nstatus: withdrawn\n---\n# Use a relay",
        "# Use a relay\n\n* Status: withdrawn\n* Deciders: the team",
        "# Use a relay\n\n**Date:** 2024-01-02 | **Status:** Withdrawn | **Owner:** mail",
        "# Use a relay\n\n> **Date**: 2024-01-02\n> **Status**: Withdrawn",
        "# Use a relay\n\n> | | |\n> |-|-|\n> | Status | `Withdrawn` |",
        "# Use a relay\n\n| Field | Value |\n|---|---|\n| **Status** | Withdrawn |",
        "# Use a relay\n\n| Status | Date | Owner |\n|---|---|---|\n| Withdrawn | 2024-01-02 | mail |",
        "# Use a relay\n\n<table><tr><th>Status</th><td>Withdrawn</td></tr></table>",
        "# Use a relay\n\n| Status | Date |\n|-|-|\n| Proposed | 2024-01-02 |\n| Withdrawn | 2024-02-02 |",
        "---\nsdd_status: withdrawn\n---\n# Use a relay",
        "# Use a relay\n\n**Status**\n\nWithdrawn",
        "# Use a relay\n\n## Status: Withdrawn",
        "# Use a relay\n\n## 1. STATUS\n\nwithdrawn",
        "# Use a relay\n\n## Metadata\n\n- Status: withdrawn",
        "# Use a relay\n\n## One relay for all shops\n\nStatus: withdrawn",
        "# Use a relay\n\n![Status: Withdrawn](https://example.com/badge.svg)",
        "# Use a relay\n\n`Withdrawn`",
        "# [WITHDRAWN] Use a relay",
    ],
)
def test_wherever_the_status_is_written(top):
    assert standing(top + BODY) == "REJECTED"


@pytest.mark.parametrize(
    ("banner", "expected"),
    [
        (":::warning Rejected!\n\nIt cost too much.\n\n:::", "REJECTED"),
        ("> [!WARNING]\n> This ADR is obsolete.", "ended"),
        ('!!! warning "Deprecated"\n    See the new design.', "ended"),
        ("**Superseded by [ADR 9](0009-api.md).**", "ended"),
        ("**Note:** this decision was reversed in 2024.", "BACKTRACKED"),
        ('<Callout type="error">This document has been replaced by ADR 9.</Callout>', "ended"),
        ("> Diese Entscheidung wurde durch ADR-9 ersetzt.", "ended"),
        ("> この決定は廃止されました。", "ended"),
        ("**Update 2024-06:** Reverted, we send directly now.", "BACKTRACKED"),
        ("## Superseded by [the API](0009-api.md)", "ended"),
        ("## Deprecated ciphers\n\nThey are out of scope.", "ACTIVE"),
        ("> Deprecated ciphers are out of scope.", "ACTIVE"),
        ("> The retry rule in this ADR was replaced by ADR 9.", "ACTIVE"),
        ("> This ADR is partially superseded by ADR 9.", "ACTIVE"),
        ("> This ADR supersedes ADR 2.", "ACTIVE"),
        ("> This decision has not been superseded.", "ACTIVE"),
        ("Deprecated: no", "ACTIVE"),
    ],
)
def test_a_banner_outweighs_the_status_if_it_is_about_the_whole(banner, expected):
    assert standing(f"# Use a relay\n\n{banner}\n\n## Status\n\nAccepted{BODY}") == expected


@pytest.mark.parametrize(
    "value", ["N/A", "n/a (if applicable)", "-", "—", "", "None yet", "null", "[]", "TBD", "ADR-XXXX", "なし"]
)
@pytest.mark.parametrize(
    "form",
    [
        "# Use a relay\n\n- Status: accepted\n- Superseded by: {}",
        "# Use a relay\n\n|  |  |\n|---|---|\n| Status | Accepted |\n| Superseded by: | {} |",
        '---\nstatus: accepted\nsuperseded_by: "{}"\n---\n# Use a relay',
        "# Use a relay\n\nStatus: accepted\n\n## Superseded by\n\n{}",
    ],
)
def test_an_empty_successor_retires_nothing(form, value):
    assert standing(form.format(value) + BODY) == "ACTIVE"
    assert standing(form.format("ADR-9") + BODY) == "ended"


def test_a_status_in_a_further_language_is_not_mistaken_for_none():
    log = "# Decisions\n\n## 2024-01-02: Relay\n\n**Статус:** отклонено\n\nПочта через relay.\n"
    assert standing(log, "DECISIONS.md") == "not understood"


def test_an_options_status_is_not_the_records():
    options = "## Options\n\n### Postfix\n\nStatus: rejected\n\n### A relay\n\nStatus: accepted\n"
    assert standing(f"# Use a relay{BODY}\n{options}") == "ACTIVE"


def test_a_table_in_the_context_gives_no_status():
    assert (
        standing("# Orders" + BODY.replace("Mail gets lost.", "| Field | Value |\n|-|-|\n| Status | draft |"))
        == "ACTIVE"
    )


def test_a_second_title_does_not_hide_the_status():
    assert standing(f"# 0007-relay\n\n# 7. Use a relay\n\n## Status\n\nProposed{BODY}") == "EXPLORING"


def test_two_statuses_that_disagree_are_not_understood():
    assert (
        standing(f"---\nstatus: proposed\n---\n# Use a relay\n\nStatus: accepted{BODY}") == "not understood"
    )


def test_a_folder_or_a_file_beside_it_can_give_the_status():
    assert standing(f"# Use a relay{BODY}", "docs/adr/rejected/0007-relay.md") == "REJECTED"
    assert standing(f"# Use a relay{BODY}", "docs/adr/drafts/0007-relay.md") == "EXPLORING"
    proposal = (
        "# KEP-7: Relay\n\n## Summary\n\nSend mail through a relay.\n\n## Motivation\n\nIt gets lost.\n"
    )
    assert standing(proposal, "veps/network/7-relay/vep.md") == "not understood"
    assert standing(proposal, "keps/7-relay/README.md") == "not understood"
    assert standing(proposal, "keps/7-relay/README.md", metadata="status: implemented\n") == "ACTIVE"


@pytest.mark.parametrize(
    "text",
    [
        "# 7. Usare un relay\n\n## Stato\n\nRifiutato\n\n## Decisione\n\nUsiamo un relay.\n",
        "# 7. Usare un relay\n\n**Stato:** rifiutato\n\nUsiamo un relay.\n",
        "# Mail\n\nStatus: accepted\n\n## Context\n\nMail gets lost.\n\n## Options\n\n- A relay\n- Postfix\n",
        "# Mail\n\nStatus: accepted\n\n## Context\n\nMail gets lost.\n\n## Decision\n\nTBD - next week\n",
        "# Mail\n\nMail gets lost. Should we use a relay? We talked about whether we will use one.\n",
    ],
    ids=[
        "headings in another language",
        "a label in another language",
        "no decision",
        "a blank",
        "a question",
    ],
)
def test_what_is_not_understood_keeps_its_text_and_rules_nothing_out(text):
    found = decision(text)
    read = found.content
    assert found.problem and (read.status, read.decided, read.alternatives) == ("EXPLORING", "", ())
    assert "relay" in read.notes[-1].text or "Mail gets lost." in read.notes[-1].text


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (".. date-accepted:: 2024-03-01", "ACTIVE"),
        (":Accepted on: 2024-03-01", "ACTIVE"),
        (".. date-accepted:: Leave blank", "not understood"),
        (".. created:: 2024-03-01", "not understood"),
        (":Date accepted: 2024-03-01\n:Status: Withdrawn", "REJECTED"),
    ],
)
def test_a_date_of_acceptance_stands_for_a_missing_status(field, expected):
    text = f"Relay\n=====\n\n{field}\n\nMotivation\n----------\n\nLoss.\n\nProposal\n--------\n\nA relay.\n"
    assert standing(text, "proposals/0007-relay.rst") == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [("Rejected April 2022", "REJECTED"), ("Accepted", "ACTIVE"), ("Shelved for now", "not understood")],
)
def test_a_status_that_is_written_as_a_heading(words, expected):
    assert standing(f"# Mail\n\n## Status\n\n### {words}\n\n- It costs too much.{BODY}") == expected


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ("status: provisional\nstage: stable\n", "EXPLORING"),
        ("status: implemented\nstage: deprecated\n", "ended"),
        ("stage: stable\n", "ACTIVE"),
        ("KEP Status: Draft\n", "EXPLORING"),
    ],
)
def test_a_stage_yields_to_a_status_unless_it_ends_the_record(metadata, expected):
    proposal = "# KEP-7: Relay\n\n## Summary\n\nSend mail through a relay.\n\n## Motivation\n\nLoss.\n"
    assert standing(proposal, "keps/7-relay/README.md", metadata=metadata) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Final Comment Period", "EXPLORING"),
        ("Final", "ACTIVE"),
        ("Abandoned", "REJECTED"),
        ("Reverted", "BACKTRACKED"),
    ],
)
def test_a_proposal_is_accepted_or_was_tried_only_if_it_says_so(words, expected):
    assert standing(f"# Relay\n\nStatus: {words}\n\n## Summary\n\nSend mail through a relay.\n") == expected


def test_the_reason_below_a_rejection_is_its_reason():
    found = decision(f"# Mail\n\n## Status\n\nRejected\n\nA relay costs too much.{BODY}")
    assert (found.content.status, found.content.why) == ("REJECTED", "A relay costs too much.")


@pytest.mark.parametrize(
    ("opening", "kept"),
    [
        ("Status: Superseded in part by [ADR-9](0009-mail.md)", "Superseded in part by ADR-9"),
        ("Status: Teilweise ersetzt durch ADR-9", "Teilweise ersetzt durch ADR-9"),
        ("> This ADR is partially superseded by ADR 9.", "This ADR is partially superseded by ADR 9."),
        ("Status: Accepted", ""),
        ("Status: Superseded by ADR-9", ""),
    ],
)
def test_a_status_that_leaves_only_a_part_in_force_is_kept_in_its_own_words(opening, kept):
    assert note_text(content(f"# Mail\n\n{opening}{BODY}"), LIMITED_STATUS) == kept
