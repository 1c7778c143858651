"""What a teammate is told, once, when the team's wiring has set their clone up."""

from pathlib import Path

TEXT = (
    "Historian: this project keeps a decision log, so git's hooks in this clone now add decisions to your"
    " commits. `historian uninstall` turns that off for you alone."
)
_MARK = "welcome-due"


def mark_due(state_dir: Path) -> None:
    (state_dir / _MARK).touch()


def is_due(state_dir: Path) -> bool:
    return (state_dir / _MARK).exists()


def mark_done(state_dir: Path) -> None:
    (state_dir / _MARK).unlink(missing_ok=True)
