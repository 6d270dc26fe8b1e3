"""See TASK.md for what to do, and API.md for observations and actions."""

from typing import Any

import numpy as np

asked = 0


def act(obs: dict[str, Any]) -> list[dict[str, Any]]:
    """Close the grippers and open them again, for two seconds. The arms stay where they are."""
    global asked
    if asked == 0:
        print(obs["instruction"])
    asked += 1
    openings = 0.5 + 0.5 * np.cos(np.linspace(0, 2 * np.pi, 50))
    return [{"left_ee_joint_state": [x], "right_ee_joint_state": [x]} for x in openings]
