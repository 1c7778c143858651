"""The filters that `log` and `review` share."""

import argparse
import re
from datetime import date, datetime, timedelta
from typing import get_args

from historian.git.repository import Repository
from historian.protocols.entry import DecisionType
from historian.protocols.errors import HistorianError

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def add_arguments(group: argparse._ActionsContainer) -> None:
    add = group.add_argument
    add("--area", default="", help="the first part of an id, as in AUTH")
    add("--type", type=str.lower, choices=get_args(DecisionType))
    add("--tag", default="", help="however it is spelt")
    add("--path", help="a file or folder")
    add("--session", default="", help="a coding session's id, or its start")
    add("--since", type=_moment, metavar="DATE", help="2025-03-01, 2025-03, yesterday or '2 weeks ago'")
    add("--until", type=_moment, metavar="DATE", help="the same; that day is included")


def path_in(repository: Repository, given: str) -> str:
    from historian.search import code  # late, for start-up time

    path = code.repository_path(repository, given)
    if path is None:
        raise HistorianError(f"{given!r} is not a path in this repository.")
    return path


def _moment(text: str) -> str:
    """A date in the form of an entry's header, as precise as it was given."""
    words = {"today": "0 days", "yesterday": "1 day"}.get(text.lower(), text.lower())
    try:
        if ago := re.fullmatch(r"([0-9]+)[ .]?(day|week|month|year)s?(?:[ .]ago)?", words):
            return str(date.today() - timedelta(days=int(ago[1]) * _DAYS[ago[2]]))
        if re.fullmatch(r"[0-9]{4}(?:-(?:0[1-9]|1[0-2]))?", text):
            return text
        moment = datetime.fromisoformat(text)
        local = moment.astimezone() if moment.tzinfo else moment
        return local.isoformat(" ")[: 16 if len(text) > 10 else 10]
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a date like 2025-03-01 or '2 weeks ago'") from None
