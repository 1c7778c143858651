"""A judge whose requests are written to a folder, for a model that has not seen the labels to answer."""

import hashlib
import json
from pathlib import Path

from historian.agents.ports import JudgeUnavailable
from historian.judges.endpoint import Reply
from historian.judges.reading import Reader


class FolderJudge(Reader):
    """Each line of NAME.requests.jsonl is `{"id", "request"}`. Answer it with a line `{"id", "reply"}` in
    NAME.answers.jsonl, by itself and with NAME.instructions.txt as the system prompt. Then run again.
    """

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(exist_ok=True)
        self._start, self.asked, self.unanswered = f"{folder / name}.", 0, 0
        answers = Path(f"{self._start}answers.jsonl")
        lines = map(json.loads, answers.read_text().splitlines() if answers.exists() else [])
        self._replies = {line["id"]: json.dumps(line["reply"]) for line in lines}
        Path(f"{self._start}requests.jsonl").write_text("")

    def _ask(self, instructions, request, shape):
        id_ = hashlib.sha256(request.encode()).hexdigest()[:8]
        self.asked += 1
        if id_ in self._replies:
            return Reply(self._replies[id_], None)
        self.unanswered += 1
        Path(f"{self._start}instructions.txt").write_text(instructions)
        with Path(f"{self._start}requests.jsonl").open("a") as file:
            print(json.dumps({"id": id_, "request": json.loads(request)}, ensure_ascii=False), file=file)
        raise JudgeUnavailable("It is not answered yet.")
