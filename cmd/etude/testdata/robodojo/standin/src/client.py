"""Stands in for XPolicyLab's client, of either generation."""

import uuid
from typing import Any

import msgpack
import msgpack_numpy
from websockets.sync.client import ClientConnection


class Client:
    def __init__(self, connection: ClientConnection, run: str, task: str, older: bool) -> None:
        self.connection, self.older = connection, older
        self.ids = {"evaluation_id": run, "trial_id": f"{task}-{run}", "action_case_id": task}
        self.step, self.obs = 0, None
        self.request("hello", {})

    def send(self, kind: str, payload: dict[str, Any]) -> str:
        message = {"message_type": kind, "message_id": str(uuid.uuid4()), "payload": payload}
        message |= self.ids | {"step": self.step}
        self.connection.send(msgpack.packb(message, default=msgpack_numpy.encode))
        return message["message_id"]

    def request(self, kind: str, payload: dict[str, Any]) -> dict[str, Any]:
        sent = self.send(kind, payload)
        reply = msgpack.unpackb(self.connection.recv(120), object_hook=msgpack_numpy.decode)
        if reply["message_id"] != sent or reply["message_type"] == "error":
            raise RuntimeError(reply)
        return reply["payload"]

    def call(self, func_name: str, obs: Any = None) -> Any:
        if func_name == "reset":
            self.step = 0
        if func_name in ("reset", "prepare_case", "trial_end"):
            return self.request(func_name, {"action_case_id": "case", **(obs or {})}).get("result")
        if not self.older:
            result = self.request("call", {"func_name": func_name, "obs": obs}).get("result")
        elif func_name == "update_obs":
            self.obs, result = obs, None
        elif func_name == "get_action":
            result = self.request("infer", {"observation": self.obs})["actions"]
        else:
            raise NotImplementedError(func_name)
        self.step += func_name == "get_action"
        return result
