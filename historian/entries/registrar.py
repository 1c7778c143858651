"""Changes to the log that come of mining, the code and the gate."""

from datetime import UTC, datetime

from historian.agents import curator
from historian.entries.writer import Writer
from historian.protocols.entry import Entry, Promotion, header_time
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal


class Registrar(Writer):
    def set_verdict(self, reference: str, verdict: Promotion) -> Entry:
        with self._writing():
            record = self._workspace.history.get(reference)
            if record.state not in ("pending", "committed"):
                raise HistorianError(f"{record.entry.id} is not in this project's log, so it has no gate.")
            before = record.entry.promotion
            if before == verdict or (before and before.by == "user" and verdict.by != "user"):
                return record.entry
            return self._revise(record, promotion=verdict)

    def uphold(self, reference: str, finding: str) -> Entry:
        """The user has seen what the code does, and the decision stands."""
        with self._writing():
            record = self._workspace.history.get(reference)
            return self._revise(record, despite=(*record.entry.despite, finding), confirmed=True)

    def admit(self, proposal: Proposal, number: int) -> Entry:
        """Make an unreviewed entry of a draft that the judge has found to be a decision."""
        with self._writing():
            entry = curator.curate(proposal, self._notebook).entry
            self._workspace.drafts.close(number)
            return entry

    def backdate(self, entry: Entry) -> None:
        """A mined decision dates from its commit, not from the day on which it was found."""
        show = ("log", "-1", "--no-show-signature", "--format=%at", "--end-of-options", entry.describes, "--")
        seconds = self._workspace.repository.git(*show, check=False)
        if seconds.isdigit() and int(seconds) < entry.revised.timestamp():
            with self._writing():
                record = self._workspace.history.get(entry.key)
                self._revise(record, timestamp=header_time(datetime.fromtimestamp(int(seconds), UTC)))
