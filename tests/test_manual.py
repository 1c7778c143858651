"""The manual agrees with the code, and with itself."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

from historian.cli.commands import COMMANDS
from historian.cli.main import parser_for
from historian.protocols.log_format import render_log
from historian.protocols.log_parser import parse_log
from historian.protocols.settings import Settings

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").rglob("*.md"))
MANUAL = [ROOT / "README.md", *DOCS]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md", ROOT / "plugin/README.md"]
MOST_WORDS = 14_000
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    return [each for each in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in each]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def command_lines(page):
    """The arguments of each `historian ...`, and whether it stands in a shell block and not in prose."""
    for language, block in FENCE.findall(page.read_text()):
        prompt = {"sh": "", "console": r"\$ "}.get(language)
        if prompt is not None:
            for line in re.findall(rf"^{prompt}(?:.*\| )?historian (.+)", block.replace("\\\n", ""), re.M):
                yield shlex.split(line.partition(" <<")[0], comments=True), True
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if span.startswith("historian "):
            yield shlex.split(span)[1:], False


def test_the_generated_parts_are_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    texts = {page.name: page.read_text() for page in DOCS}
    stale = [name for name, text in texts.items() if generator["regenerated"](text) != text]
    assert not stale, "Run `python docs/generate.py`."
    assert set(re.findall(r"<!-- generated:(\w+) -->", "".join(texts.values()))) == set(generator["PARTS"])


@each_page
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    assert set(DOCS) <= {ROOT / link for link in links(ROOT / "README.md")}


@each_page
def test_command_lines_parse(page):
    for (name, *arguments), is_whole in command_lines(page):
        if name in ("--help", "--version", "COMMAND"):
            continue
        assert name in COMMANDS
        if not (arguments or is_whole):  # running text may only name a command
            continue
        try:
            options = parser_for(name).parse_args(arguments)
        except SystemExit:
            pytest.fail(f"historian {name} {shlex.join(arguments)}")
        if name == "config" and options.name not in (None, "NAME"):
            assert options.name.replace("-", "_") in Settings.model_fields


def test_the_example_entry_is_as_historian_writes_it():
    example = FENCE.search((ROOT / "docs/log-format.md").read_text())[2]
    assert render_log(parse_log(example).entries) == example


def test_the_reference_names_every_field_of_the_json_output(project):
    project.historian("record", "Keep sessions in Redis", "--area", "DB", "--why", "Workers share them.")
    named = set(re.findall(r"`(\w+)`", prose(ROOT / "docs/reference.md").partition("## JSON output")[2]))
    for command in (["show", "DB-001"], ["log"], ["status"], ["reconcile"], ["promote"]):
        printed = json.loads(project.historian(*command, "--json").stdout)
        assert set(printed[0] if isinstance(printed, list) else printed) <= named, command


def test_the_manual_stays_short_enough_to_read():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= MOST_WORDS
