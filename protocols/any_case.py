"""Fixed choices that a model fills in. Providers enforce the value, but not always its letter case."""

from typing import Annotated

from pydantic import BeforeValidator

from historian.protocols.entry import DecisionType, Status


def _upper(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


def in_lower_case(if_blank: str | None) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value.strip().lower() or if_blank if isinstance(value, str) else value
    )


AnyCaseStatus = Annotated[Status, BeforeValidator(_upper)]
AnyCaseType = Annotated[DecisionType | None, in_lower_case(if_blank=None)]
