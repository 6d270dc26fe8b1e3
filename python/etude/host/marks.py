"""What a call found or aimed at, kept to be drawn over its frames."""

from typing import Any

from etude.host.values import Value


class Marks:
    def __init__(self) -> None:
        self.record: Value = {}

    def note(self, number: int, name: str, args: Value, result: Any) -> None:
        pass
