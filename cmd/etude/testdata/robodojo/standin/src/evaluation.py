"""Stands in for RoboDojo's evaluation: its order of layouts, its skips and spares, its files."""

import importlib
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any

import yaml
from client import Client
from quirks import QUIRKS, note, suffer
from scene import Scene
from websockets.sync.client import connect

TASK, CONFIG, POLICY, SET, LABEL, URL = sys.argv[1:]
RUN = os.environ["ROBODOJO_RUN_ID"]


def save(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".tmp").write_text(json.dumps(value))
    path.with_suffix(".tmp").replace(path)


class Env:
    step_lim = 30

    def __init__(self, config: dict[str, Any], layout: int, file: Path) -> None:
        self.place = f"{SET}/{layout}"
        self.quirk = QUIRKS.get(self.place, "")
        if self.quirk == "unstable":
            raise RuntimeError("the objects did not settle")
        self.scene = Scene(json.loads(file.read_text()), int(QUIRKS.get("width", 96)))
        self.env_seeds, self.success, self.ended, self.steps = [layout], [True], False, 0
        on = [key for key, wanted in config["observation"]["vision"].items() if wanted]
        cameras = Path(f"env_cfg/camera/{config['config']['camera']}.yml")
        self.vision = {}
        for camera, annotators in yaml.safe_load(cameras.read_text())["annotator"].items():
            ranged = any(a["type"] == "distance_to_image_plane" for a in annotators.values())
            keys = ["color"] + [key for key in on if ranged or key != "depth"]
            self.vision[camera] = {key: self.scene.pictures[key] for key in keys}
            self.vision[camera]["shape"] = self.scene.pictures["color"].shape

    def get_obs(self) -> dict[str, Any]:
        state = self.scene.state()
        if self.quirk == "diverge" and self.steps > 0:
            state = {key: [float("nan")] * len(value) for key, value in state.items()}
        return {
            "vision": self.vision,
            "state": state,
            "instruction": self.quirk or "Lift the block.",
            "additional_info": {"frequency": 25},
            "env_idx": 0,
        }

    def take_action(self, action: dict[str, Any]) -> None:
        if self.steps == 2:
            suffer(self.quirk, self.place)
        if not self.ended:
            self.scene.step(action)
            self.steps += 1
        self.is_episode_end()

    def is_episode_end(self) -> bool:
        if not self.ended and self.success[0] and self.scene.solved():
            self.ended = True
        elif not self.ended and (self.steps >= self.step_lim or not self.success[0]):
            self.ended, self.success[0] = True, False
        return self.ended


def evaluate(config: dict[str, Any], client: Client) -> None:
    home = Path("eval_result/RoboDojo", TASK, POLICY, config["config_name"], f"{SET}_{LABEL}")
    resume = home / f"_resume_{RUN}.json"
    resumed = json.loads(resume.read_text()) if resume.exists() else {}
    details, abandoned = resumed.get("details", {}), resumed.get("abandoned_layout_ids", [])
    passed_over = abandoned + [detail["layout_id"] for detail in details.values()]
    shelf = Path("Assets/Eval_Layout/RoboDojo", config["config_name"], SET)
    files = [file for file in shelf.iterdir() if re.fullmatch(rf"{TASK}_\d+", file.stem)]
    files.sort(key=lambda file: int(file.stem.rpartition("_")[2]))
    count = min(int(os.environ["EVAL_NUM"]), 25 if TASK.startswith("stack_bowls") else 50)

    for layout, file in enumerate(files):
        if layout in passed_over or len(details) >= count:
            continue
        try:
            env = Env(config, layout, file)
            client.call(func_name="reset")
            loop = importlib.import_module(f"XPolicyLab.policy.{POLICY}.deploy")
            if QUIRKS.get("start") != "loopless":
                loop.eval_one_episode(TASK_ENV=env, model_client=client)
        except Exception:
            traceback.print_exc()
            note(f"skipped {layout}")
            continue
        note(f"scored {layout} after {env.steps}")
        index, success = len(details), env.success[0]
        score = 1.0 if success else env.scene.partial()
        details[str(index)] = {"layout_id": layout, "success": success, "score": score}
        (home / RUN).mkdir(parents=True, exist_ok=True)
        for camera in env.vision:
            name = f"episode_{index:07d}_{camera}_{'success' if success else 'fail'}.mp4"
            (home / RUN / name).write_text(f"film of layout {layout} from {camera}\n")
        save(home / RUN / "_result.json", {"eval_time": len(details), "details": details})
        save(resume, {"details": details, "abandoned_layout_ids": abandoned})
    resume.unlink(missing_ok=True)


def run() -> None:
    with connect(URL, max_size=None, proxy=None) as connection:
        client = Client(connection, RUN, TASK, older=QUIRKS.get("client") == "older")
        evaluate(yaml.safe_load(Path(f"env_cfg/{CONFIG}.yml").read_text()), client)
        client.send("close", {"reason": "done"})
