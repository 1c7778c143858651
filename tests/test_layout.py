"""Rules of the layout that import-linter cannot see."""

import re
from pathlib import Path

from historian.storage import schemas
from historian.storage.database import Schema

PACKAGE = Path(__file__).parents[1] / "historian"
FOLDERS = (PACKAGE, PACKAGE.parent, PACKAGE / "agents", PACKAGE / "protocols")


def modules_with(pattern):
    return {str(p.relative_to(PACKAGE)) for p in PACKAGE.rglob("*.py") if re.search(pattern, p.read_text())}


def test_only_the_entries_package_adds_revisions():
    assert {name.partition("/")[0] for name in modules_with(r"ledger(\(\))?\.add\(")} == {"entries"}


def test_only_the_graph_calls_the_curator():
    assert modules_with(r"\bcurate\(") == set()  # `agents` is linked in, and not searched


def test_every_database_of_ours_is_opened_in_one_place():
    assert modules_with(r"sqlite3\.connect\(") == {
        "storage/database.py",
        "imports/transcripts.py",
    }  # OpenCode's
    assert sum(isinstance(each, Schema) for each in vars(schemas).values()) <= 6


def test_few_modules_lie_loose():
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_the_architecture_guide_names_only_files_that_exist():
    guide = (PACKAGE.parent / "docs/architecture.md").read_text()
    paths = re.findall(r"`([a-z]+/[a-z_/]*(?:\.py|\.md)?)`", guide)
    assert len(paths) > 50
    assert [path for path in paths if not any((top / path).exists() for top in FOLDERS)] == []
