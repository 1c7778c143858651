"""Each signal, on real commits."""

import json

import pytest

from historian.mining.dependencies import declared
from historian.mining.miner import Scores, mine
from historian.mining.signals import KEYWORDS


def lines(count, name="value"):
    return "".join(f"{name}_{n} = {n}\n" for n in range(count))


def package(*names):
    return {"package.json": json.dumps({"dependencies": dict.fromkeys(names, "1.0.0")}, indent=1)}


def scored(project):
    hits = mine(project.workspace().repository, Scores(None), [project.git("rev-parse", "HEAD")], 0.15)
    return (hits[0].confidence, hits[0].signals) if hits else None


@pytest.mark.parametrize(
    ("subject", "files", "expected"),
    [
        ("Migrate the loader", {"a.py": "x"}, (0.4, ["keyword"])),
        ("Fix the switchboard", {"a.py": "x"}, None),
        ("Fix it\n\nWe will migrate later.", {"a.py": "x"}, None),
        ("Work", {"a/x.py": lines(51), "b/x.py": lines(50)}, (0.25, ["cross-module-diff"])),
        ("Work", {"a/x.py": lines(50), "b/x.py": lines(50)}, None),
        ("Work", {"a/x.py": lines(90), "a/y.py": lines(90)}, None),
        ("Work", {"src/auth/x.py": "x"}, (0.3, ["new-directory"])),
        ("Work", {"src/x.py": "x"}, None),
        ("Work", {"go.mod": "module x\n"}, (0.15, ["dep-change"])),
        ("Work", {f"{n}.py": "import attrs\n" for n in range(5)}, (0.25, ["import-pattern-change"])),
        (
            "Work",
            {f"{n}.ts": "import { z } from 'zod'\n" for n in range(5)},
            (0.25, ["import-pattern-change"]),
        ),
        ("Work", {f"{n}.py": "import attrs\n" for n in range(4)}, None),
        (
            "Migrate",
            {"a/x.py": lines(60), "b/x.py": lines(60), **package("x")},
            (0.8, ["keyword", "cross-module-diff", "dep-change"]),
        ),
    ],
)
def test_the_five_signals(project, subject, files, expected):
    project.commit(subject, files)
    assert scored(project) == expected


def test_every_keyword_fires(project):
    for word in KEYWORDS:
        project.git("commit", "--allow-empty", "-qm", f"We {word.title()} it")
    ids = project.git("rev-list", "HEAD").split()
    assert len(mine(project.workspace().repository, Scores(None), ids, 0.15)) == len(KEYWORDS) == 18


def test_the_sum_stops_at_one(project):
    files = {f"src/m{n}/x.py": "import attrs\n" + lines(30) for n in range(5)}
    project.commit("Rewrite", files | package("x"))
    confidence, signals = scored(project)
    assert (confidence, len(signals)) == (1.0, 5)


def test_a_revert(project):
    project.commit("Cache pages", {"cache.py": "x\n"})
    project.git("revert", "--no-edit", "HEAD")
    assert scored(project) == (0.4, ["revert"])


def test_a_dependency_that_goes_but_not_one_that_is_updated(project):
    project.commit("Add", package("moment", "zod"))
    project.commit("Work", package("zod"))
    assert scored(project) == (0.3, ["dep-change", "dependency-removed"])
    project.commit("Work", {"package.json": project.read("package.json").replace("1.0.0", "2.0.0")})
    assert scored(project) == (0.15, ["dep-change"])


def test_a_manifest_that_breaks_has_lost_nothing(project):
    project.commit("Add", package("moment"))
    project.commit("Work", {"package.json": "{ oops"})
    assert scored(project) == (0.15, ["dep-change"])


def test_a_module_that_goes_but_not_one_that_moves(project):
    project.commit("Add", {"queue/worker.py": lines(20)})
    project.git("mv", "queue", "jobs")
    project.git("commit", "-qm", "Work")
    assert scored(project) is None
    project.git("rm", "-rq", "jobs")
    project.git("commit", "-qm", "Work")
    assert scored(project) == (0.3, ["module-removed"])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '\ufeff{"dependencies": {"a": "1"}, "devDependencies": {"b": "1"}}'),
        ("Cargo.toml", '[dependencies]\na = "1"\n[dev-dependencies]\nb = { version = "1" }'),
        ("pyproject.toml", '[project]\ndependencies = ["A>=1"]\noptional-dependencies = {test = ["b[x]"]}'),
        ("Gemfile", "gem 'a'\ngroup :test do\n  gem 'b'\nend"),
    ],
)
def test_manifests_tell_what_the_product_needs_from_tools(path, text):
    assert declared(path, text) == {"a": True, "b": False}
