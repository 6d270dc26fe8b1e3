"""When an episode of a Gymnasium environment is a success."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from etude.host.base import MistakeError


@dataclass
class Course:
    """What an environment has said of an episode so far."""

    ticks: int = 0
    earned: float = 0.0
    terminated: bool = False
    truncated: bool = False
    info: Mapping[str, Any] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)

    def note(self, reward: Any, terminated: Any, truncated: Any, info: Mapping[str, Any]) -> None:
        self.ticks += 1
        self.earned += float(np.sum(reward))
        self.terminated, self.truncated, self.info = bool(terminated), bool(truncated), info
        self.keys.update(info)

    @property
    def over(self) -> bool:
        return self.terminated or self.truncated

    def says(self, key: str) -> bool:
        return bool(np.all(self.info.get(key, False)))


@dataclass(frozen=True)
class Rule:
    text: str
    words: str
    holds: Callable[[Course], bool]
    threshold: float | None = None


def choose_rule(name: str, text: str, probed: Course, threshold: float | None) -> Rule:
    """Read a rule whose form etude has checked or, with none given, choose the usual one."""
    if not text and "success" in probed.keys:  # as Meta-World counts
        text = "info.success"
    elif not text and "is_success" in probed.keys:  # as goal environments count
        text = "final info.is_success"
    elif not text and threshold is not None:
        text = f"return >= {threshold:.10g}"
    elif not text:
        raise MistakeError(
            f'gym.success: gym/{name} has no reward threshold and no info["success"]; '
            "name a rule, as with `gym: {success: return >= -200}`"
        )
    if text == "terminated":
        return Rule(text, "the environment terminates", lambda c: c.terminated)
    if text == "truncated":
        words = "it lasts until it is truncated, without terminating"
        return Rule(text, words, lambda c: c.truncated and not c.terminated)
    if text.startswith("return"):
        least = float(text.partition(">=")[2])
        words = f"its rewards add up to at least {least:.10g} by its end"
        return Rule(f"return >= {least:.10g}", words, lambda c: c.over and c.earned >= least, least)
    key = text.partition("info.")[2]
    if key not in probed.keys:
        known = ", ".join(sorted(map(str, probed.keys))) or "nothing"
        raise MistakeError(f"gym.success: the info of gym/{name} has no {key}; it has {known}")
    if text.startswith("final"):
        words = f"the environment reports `{key}` at the last tick"
        return Rule(text, words, lambda c: c.over and c.says(key))
    return Rule(text, f"the environment reports `{key}` at any tick", lambda c: c.says(key))
