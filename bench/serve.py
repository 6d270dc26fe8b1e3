"""`etude serve`'s round trip, beside a plain websockets server with the policy inside it."""

import argparse
import asyncio
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgpack
import msgpack_numpy
import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, serve

ETUDE = Path(__file__).resolve().parent.parent / "bin/etude"
POLICY = """\
def act(obs):
    seen = obs["vision"]["cam_right_wrist"]["color"][-1, -1, -1]
    return [obs["action"] | {"left_ee_joint_state": [seen / 256]}]
"""
# Each kind of client's requests for one action. None stands for the observation.
CLIENTS: dict[str, list[tuple[str, dict[str, str | None]]]] = {
    "update_obs, get_action": [
        ("call", {"func_name": "update_obs", "obs": None}),
        ("call", {"func_name": "get_action"}),
    ],
    "infer (older clients)": [("infer", {"observation": None})],
}
WARM = 20
# Round trips to one server before the other has its turn.
TURN = 20
IDS = itertools.count()


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, default=msgpack_numpy.encode)
    return packed


def unpack(data: str | bytes) -> Any:
    return msgpack.unpackb(data, object_hook=msgpack_numpy.decode)


async def plain_server() -> None:
    """No sandbox, no second process, no check of an action, and no reply kept for a retry."""
    names: dict[str, Any] = {}
    exec(POLICY, names)

    async def handle(socket: ServerConnection) -> None:
        obs = None
        async for data in socket:
            request = unpack(data)
            given, reply = request["payload"], {"ok": True}
            if "observation" in given:
                reply["actions"] = names["act"](given["observation"])
            elif "obs" in given:
                obs = given["obs"]
            else:
                reply["result"] = names["act"](obs)
            await socket.send(pack(request | {"payload": reply}))

    async with serve(handle, "127.0.0.1", 0, max_size=None, compression=None) as server:
        print(f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}", file=sys.stderr)
        await server.serve_forever()


def observation() -> dict[str, Any]:
    """As RoboDojo's: three images of 480 by 640, and two arms."""
    random, sides = np.random.default_rng(0), ("left", "right")
    action: dict[str, Any] = {f"{s}_arm_joint_state": np.zeros(6, np.float32) for s in sides}
    action |= {f"{s}_ee_joint_state": [1.0] for s in sides}
    poses = {f"{s}_ee_pose": np.array([0, 0, 1, 1, 0, 0, 0], np.float32) for s in sides}
    vision = {
        name: {"color": random.integers(0, 256, (480, 640, 3), np.uint8), "shape": [480, 640, 3]}
        for name in ("cam_head", "cam_left_wrist", "cam_right_wrist")
    }
    return {"vision": vision, "state": action | poses, "action": action, "env_idx": 0}


async def round_trip(socket: ClientConnection, client: str, obs: dict[str, Any]) -> float:
    """Return the seconds from sending to the reply. Packing is the same for both, and left out."""
    image, seconds = obs["vision"]["cam_right_wrist"]["color"], 0.0
    image[-1, -1, -1] = seen = (int(image[-1, -1, -1]) + 1) % 256
    for kind, fields in CLIENTS[client]:
        payload = {key: obs if value is None else value for key, value in fields.items()}
        ids = {"message_id": str(next(IDS)), "evaluation_id": "bench"}
        request = pack({"message_type": kind, "payload": payload} | ids)
        started = time.perf_counter()
        await socket.send(request)
        data = await socket.recv()
        seconds += time.perf_counter() - started
    reply = unpack(data)["payload"]
    # A policy that has failed holds still, and fast.
    if (reply.get("result") or reply["actions"])[0]["left_ee_joint_state"][0] != seen / 256:
        raise SystemExit(f"the policy did not see its observation: {reply}")
    return seconds


def cpu_seconds(pid: int) -> float:
    """Of a process's threads and all its descendants."""
    seconds = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        seconds += int((thread / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(cpu_seconds(int(c)) for c in (thread / "children").read_text().split())
    return seconds


def start(stack: ExitStack, *command: str | Path) -> tuple[int, str]:
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    for line in process.stderr or ():
        if url := re.search(r"ws://\S+", line):
            return process.pid, url[0]
        sys.stderr.write(line)
    raise SystemExit(f"{command[0]} did not start")


async def measure(servers: dict[str, tuple[int, str]], client: str, trips: int) -> dict[str, Any]:
    obs, sockets = observation(), {}
    for name, (_, url) in servers.items():
        sockets[name] = await connect(url, compression=None, proxy=None)
        for _ in range(WARM):
            await round_trip(sockets[name], client, obs)
    times: dict[str, list[float]] = {name: [] for name in servers}
    before = {name: cpu_seconds(pid) for name, (pid, _) in servers.items()}
    for _, name, _ in itertools.product(range(max(1, trips // TURN)), servers, range(TURN)):
        times[name].append(await round_trip(sockets[name], client, obs))
    row: dict[str, Any] = {"client": client, "megabytes": len(pack(obs)) / 1e6}
    for name, (pid, _) in servers.items():
        row[name] = {
            "median_ms": 1000 * statistics.median(times[name]),
            "p95_ms": 1000 * statistics.quantiles(times[name], n=20)[-1],
            "cpu_ms": 1000 * (cpu_seconds(pid) - before[name]) / len(times[name]),
        }
        await sockets[name].close()
    return row | {"ratio": row["etude"]["median_ms"] / row["plain"]["median_ms"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trips", type=int, default=500)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--plain", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.plain:
        return asyncio.run(plain_server())
    with ExitStack() as stack:
        policy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "policy.py")
        policy.write_text(POLICY)
        servers = {
            "etude": start(stack, ETUDE, "serve", policy, "--port", "0"),
            "plain": start(stack, sys.executable, "-S", __file__, "--plain"),
        }
        rows = [asyncio.run(measure(servers, client, args.trips)) for client in CLIENTS]
    if args.json:
        return print(json.dumps(rows, indent=2))
    print(f"A round trip with {rows[0]['megabytes']:.1f} MB, in ms: median, 95th percentile, CPU")
    print(f"{'client':24}{'etude, sandbox included':>24}{'plain websockets':>24}{'ratio':>8}")
    for row in rows:
        etude, plain = (" ".join(f"{ms:6.2f}" for ms in row[name].values()) for name in servers)
        print(f"{row['client']:24}{etude:>24}{plain:>24}{row['ratio']:8.2f}")
    return None


if __name__ == "__main__":
    main()
