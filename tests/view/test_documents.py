"""How imported documents are shown."""

import pytest

from historian.view import markdown
from historian.view.static_site import export
from tests.view.viewer import search, settled, texts, visit

NETWORK = """---
nav_order: 1
status: Partly superseded
---
# Network layout

## Context

- One **VPC** for each `env`
- See [the ranges](0002-ranges.md#table) and [the plan](https://example.test/plan)

| Name | Range |
|---|---|
| Test | 10.0.0.0/16 |

## Decision

We will use three subnets.

```sh
echo **kept**
```

<script>document.title = 'ran'</script>

<!-- a remark to the author -->

<img src="https://example.test/a.png" onerror="alert(1)"> ![A diagram](https://example.test/b.png)
[one](javascript:alert(1)) [two](JaVaScRiPt&#58;alert(1)) [three](data:text/html,x) [four](//example.test)
<a href="javascript:alert(1)">five</a> List<String>
"""
RANGES = "# Ranges\n\nStatus: Accepted. Partly supersedes ADR 1\n\n## Decision\n\nWe will use wider ranges.\n"
LOG = """# Decision log

## 2024-01-02: Use SQLite

Decision: We will use SQLite, with:

- WAL mode
- `STRICT` tables

## 2024-02-03: Use Vite

Decision: We will use Vite.
"""


@pytest.fixture
def imported(project):
    project.write("adr/0001-network.md", NETWORK)
    project.write("adr/0002-ranges.md", RANGES)
    project.write("adr/0003-queue.md", "# Queue\n\nStatus: <b>marinating\n\n## Decision\n\nUse RabbitMQ.\n")
    project.write("decision-log.md", LOG)
    project.historian("import", "adr", "decision-log.md")


def test_an_adr_is_rendered_and_can_do_no_harm(page, imported, publish):
    visit(page, publish(), "entry/ADR-0001")
    assert texts(page, ".story h2") == ["Context", "Decision"]
    assert texts(page, ".story :is(strong, code, td, pre)") == [
        "VPC",
        "env",
        "Test",
        "10.0.0.0/16",
        "echo **kept**",
    ]
    assert page.locator(".story a").evaluate_all("(all) => all.map((a) => a.getAttribute('href'))") == [
        "#/entry/ADR-0002",
        "https://example.test/plan",
        "https://example.test/b.png",
    ]
    story = page.inner_text(".story")
    assert "List<String>" in story and "remark" not in story and "nav_order" not in story
    assert not page.locator(".story :is(script, img, [onerror])").count()

    assert "Partly superseded" in story and texts(page, ".headline .badge") == ["Active"]
    page.click("text=the ranges")
    assert "Partly superseded" not in settled(page).inner_text("main")
    assert texts(page, "h1, .headline .badge") == ["Active", "Ranges"]

    search(page, "network layout")
    assert texts(page, ".card .reason")[0].startswith("One VPC for each env • See the ranges")


def test_an_entry_of_a_log_is_rendered_without_the_others(page, imported, publish):
    visit(page, publish(), "entry/DOC-0001")
    assert texts(page, ".story li") == ["WAL mode", "STRICT tables"]
    assert "Vite" not in page.inner_text("main")


def test_a_document_that_was_not_understood_is_not_taken_for_an_open_one(page, imported, publish):
    url = publish()
    visit(page, url)
    assert search(page, "status:open") == search(page, "status:exploring") == []
    assert search(page, "status:unknown") == ["ADR-0003"]
    assert texts(page, ".card .badge") == ["Not understood"]
    assert texts(visit(page, url, "map?q=queue"), ".stop b, .topic header p span") == [
        "1 not understood",
        "Not understood",
    ]
    story = visit(page, url, "entry/ADR-0003").inner_text(".story")
    assert "Use RabbitMQ." in story and "could not read this as a decision" in story


@pytest.mark.parametrize("written", ["ghp_{}", r"ghp\_{}", "ghp&#95;{}", "[a](https://me:{}@example.test)"])
def test_a_secret_in_a_document_is_not_published(project, tmp_path, written):
    secret = "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
    project.write("adr/0001-ci.md", f"{RANGES}\nThe build signs in with {written.format(secret)}\n")
    project.historian("import", "adr")
    published = "".join(path.read_text() for path in export(project.workspace(), tmp_path / "site"))
    assert "The build signs in" in published and secret not in published


def test_markup_without_end_gives_a_shallow_tree():
    def depth(node):
        return 1 + max(map(depth, node), default=0) if isinstance(node, list) else 0

    assert depth(markdown.tree("*" * 3000 + "deep" + "*" * 3000)) < 50
