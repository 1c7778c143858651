"""A repository whose wiring is committed, and teammates' clones of it."""

import os
import shlex
import sys
from pathlib import Path

from tests.support.project import Project

WITH_HISTORIAN = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
WITHOUT_HISTORIAN = os.pathsep.join(
    folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "historian").exists()
)


def share(project, *clients):
    """Runs `init --shared`, and commits what it says to."""
    said = project.historian("init", "--shared", *(f"--client={name}" for name in clients)).stdout
    (line,) = (line for line in said.splitlines() if line.lstrip().startswith("git add"))
    project.run(*shlex.split(line))
    project.git("commit", "-qm", "Share Historian's wiring")
    return said


def clone_of(project, name="team mate"):
    project.git("clone", "-q", ".", f"../{name}")
    return Project(project.root.parent / name)
