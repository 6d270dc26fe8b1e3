"""`etude serve`, met by a client on the libraries that XPolicyLab's own is built on."""

import contextlib
import io
import re
import signal
import socket
import subprocess
import uuid
from pathlib import Path

import msgpack
import msgpack_numpy
import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect

ETUDE = Path(__file__).parents[2] / "bin/etude"
ARM, OTHER, GRIP = "left_arm_joint_state", "right_arm_joint_state", "left_ee_joint_state"
START = np.float32([1, 2, 3, 4, 5, 6]) / 8

# An observation's instruction is the expression that it returns.
OBEDIENT = f"""\
import os, time
import numpy as np
ARM, GRIP, calls = {ARM!r}, {GRIP!r}, []
def ramp(*values):
    return [{{ARM: [value] * 6}} for value in values]
def act(obs):
    calls.append(obs)
    return eval(obs["instruction"])
"""


def observation(instruction, env=0, **more):
    state = {ARM: START, OTHER: -START, GRIP: [np.float32(0.5)], "right_ee_joint_state": [1.0]}
    state |= {f"{side}_ee_pose": np.float32([0, 0, 1, 1, 0, 0, 0]) for side in ("left", "right")}
    return {"state": state, "instruction": instruction, "env_idx": env} | more


class Server:
    def __init__(self, folder, source, *flags):
        policy = folder / "my pölicy.py"
        policy.write_text(source)
        command = [ETUDE, "serve", policy, "--port", "0", *flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.port = int(self.read_until(r"ws://127\.0\.0\.1:(\d+)")[1])
        self.url = f"ws://127.0.0.1:{self.port}"

    def read_until(self, pattern):
        self.said = ""
        for line in self.process.stderr:
            self.said += line
            if match := re.search(pattern, line):
                return match
        raise AssertionError(f"the server ended without saying {pattern}:\n{self.said}")

    def close(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate()


class Client:
    def __init__(self, server):
        self.url, self.run = server.url, str(uuid.uuid4())
        self.connect()

    def connect(self):
        self.socket = connect(self.url, max_size=None, proxy=None)
        return self.ask("hello")["server_instance_id"]

    def send(self, kind, message_id=None, step=0, **payload):
        frame = {"message_type": kind, "evaluation_id": self.run, "step": step, "payload": payload}
        frame["message_id"] = self.sent = message_id or str(uuid.uuid4())
        self.socket.send(msgpack.packb(frame, default=msgpack_numpy.encode))

    def receive(self):
        reply = msgpack.unpackb(self.socket.recv(100), object_hook=msgpack_numpy.decode)
        assert reply["message_id"] == self.sent
        return reply["payload"]

    def ask(self, kind, **fields):
        self.send(kind, **fields)
        return self.receive()

    def call(self, name, obs=None):
        reply = self.ask("call", func_name=name, obs=obs)
        assert reply.get("ok"), reply
        return reply.get("result")

    def act(self, instruction, **more):
        self.call("update_obs", observation(instruction, **more))
        return self.call("get_action")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("serve"), OBEDIENT)) as server:
        yield server


@pytest.fixture
def client(server):
    client = Client(server)
    yield client
    client.send("close")
    with pytest.raises(ConnectionClosedOK):
        client.socket.recv(100)


def firsts(chunk):
    return [action[ARM][0] for action in chunk]


def test_an_action_is_completed_and_each_episode_starts_fresh(server, client):
    for _ in range(2):
        client.ask("reset"), client.ask("reset")
        assert firsts(client.act("ramp(len(calls))")) == [1]
        [action] = client.act("print('a\\x1b[2J') or {GRIP: len(calls) / 8}")
        assert {(type(v), v.dtype.str) for v in action.values()} == {(np.ndarray, "<f4")}
        assert {key: list(value) for key, value in action.items()} == {
            ARM: list(START), OTHER: list(-START), GRIP: [0.25], "right_ee_joint_state": [1]
        }  # fmt: skip
    server.read_until("episode .*, env 0: ended after 2 actions")
    assert "env 0 | a\ufffd[2J\n" in server.said


def test_a_policy_owns_its_observations(client):
    random = np.random.default_rng(0)
    frames = [random.integers(0, 256, (480, 640, 3), np.uint8) for _ in range(2)]
    depth = random.integers(0, 60_000, (480, 640), np.uint16)
    for frame in frames:
        camera = {"color": frame, "depth": depth, "none": np.zeros((0, 3)), "n": np.int16(-3)}
        client.act("obs['vision']['head']['color'].sort(1) or {}", vision={"head": camera})
    sums = "[c['vision']['head'][k][9].flat[99] for c in calls[:2] for k in ('color', 'depth')]"
    [action] = client.act(f"{{ARM: {sums} + [calls[0]['vision']['head']['n'], 0]}}")
    want = [v[9].flat[99] for frame in frames for v in (np.sort(frame, 1), depth)]
    assert list(action[ARM]) == [*want, -3, 0]


def picture(shade):
    return {"head": {"color": np.full((480, 640, 3), shade, np.uint8)}}


@pytest.mark.parametrize("kept", [1, 2, 6])
def test_a_view_outlives_its_observation(client, kept):
    view = "calls.append(calls.pop()['vision']['head']['color'][9][9:])"
    instruction = f"{view} or calls.__delitem__(slice(-{kept})) or ramp(*[c[0, 0] for c in calls])"
    for shade in range(6):
        chunk = client.act(instruction, vision=picture(shade))
        assert firsts(chunk) == list(range(shade + 1))[-kept:]


def test_an_observation_waits_while_others_arrive(client):
    instruction = "ramp(obs['vision']['head']['color'][-1, -1, -1])"
    for shade in range(20):
        client.call("update_obs", observation(instruction, int(shade > 1), vision=picture(shade)))
    assert [firsts(chunk) for chunk in client.call("get_action_batch", [0, 1])] == [[1], [19]]


def test_jpeg_images_arrive_as_rgb(client):
    def jpeg(colour, **options):
        file = io.BytesIO()
        Image.new("RGB", (640, 480), colour).save(file, "JPEG", quality=100, **options)
        return file.getvalue()

    vision = {
        "as_opencv": {"color": np.frombuffer(jpeg((30, 100, 200)), np.uint8)},
        "marked": {"color": jpeg((200, 100, 30), comment="XPL-RGB1")},
    }
    pixels = "np.ravel([camera['color'][479, 639] for camera in obs['vision'].values()])"
    [action] = client.act(f"{{ARM: {pixels} / 1}}", vision=vision)
    assert action[ARM] == pytest.approx(2 * [200, 100, 30], abs=2)


@pytest.mark.parametrize(
    ("instruction", "more", "said"),
    [
        ("1 / 0", {}, "crash after 1 action (ZeroDivisionError at policy.py:8)"),
        ("[]", {}, "crash after 1 action (act returned nothing)"),
        ("ramp(0, 1e39)", {}, f"invalid after 1 action ({ARM} must be finite as float32)"),
        ("{}", {"vision": {"head": {"color": b"no"}}}, 'error after 1 action (the image of "head"'),
    ],
)
def test_a_fault_holds_still(server, client, instruction, more, said):
    assert firsts(client.act("ramp(1)")) == [1]
    for [action] in (client.act(instruction, **more), client.act("ramp(1)")):
        assert (list(action[ARM]), list(action[GRIP]), len(action)) == (list(START), [0.5], 4)
    server.read_until(re.escape(said))
    assert ('  File "policy.py", line 8' in server.said) == ("Error" in said)
    client.ask("reset")
    assert firsts(client.act("ramp(2)")) == [2]


@pytest.mark.parametrize("named", [True, False])
def test_a_batch_plays_each_policy_as_if_alone(client, named):
    played = {3: [], 7: []}
    instructions = {3: "ramp(*np.arange(3) + 10 * len(calls))", 7: "ramp(len(calls), 0)"}
    for envs in ([3, 7], [3, 7], [7]):
        batch = [observation(instructions[env], env if named else None) for env in envs]
        client.call("update_obs_batch", batch)
        chunks = client.call("get_action_batch", envs)
        assert len({len(chunk) for chunk in chunks}) == 1
        for env, chunk in zip(envs, chunks, strict=True):
            played[env] += firsts(chunk)
    assert played == {3: [10, 11, 12], 7: [1, 0, 2, 0]}


def test_the_older_client_gets_chunks_of_one_length(client):
    def infer(step, env, instruction):
        reply = client.ask("infer", step=step, observation=observation(instruction, env))
        return firsts(reply["actions"])

    assert [infer(0, 0, "ramp(1, 2)"), infer(0, 1, "ramp(3, 4, 5)")] == [[1, 2], [3, 4]]
    assert [infer(1, 0, "ramp(6, 7, 8)"), infer(1, 1, "unasked")] == [[6, 7, 8], [5, 5, 5]]


def test_a_request_sent_again_acts_once(client):
    instance = client.ask("hello")["server_instance_id"]
    client.call("update_obs", observation("time.sleep(0.5) or ramp(len(calls))"))
    client.send("call", "again", func_name="get_action")
    for _ in range(2):  # while it runs, and after
        client.socket.close_socket()
        assert client.connect() == instance
        reply = client.ask("call", message_id="again", func_name="get_action")
        assert firsts(reply["result"]) == [1]
    assert firsts(client.act("ramp(len(calls))")) == [2]


def test_strays_do_no_harm(server, client):
    socket.create_connection(("127.0.0.1", server.port)).close()
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.url, origin=f"http://127.0.0.1:{server.port}", proxy=None)
    assert not client.socket.protocol.extensions
    client.socket.send("text is ignored")
    client.socket.send(b"\xc1")
    assert msgpack.unpackb(client.socket.recv(100))["payload"]["code"] == "invalid_frame"
    assert client.ask("dance")["code"] == "unknown_message_type"
    assert "no observation" in client.ask("call", func_name="get_action")["message"]
    assert "state gives neither" in client.ask("infer", observation={})["message"]
    assert client.ask("heartbeat") == {"ok": True}


def test_a_port_in_use_is_named(server, tmp_path):
    (tmp_path / "policy.py").write_text(OBEDIENT)
    command = [ETUDE, "serve", tmp_path, "--port", str(server.port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert done.returncode == 2
    assert "address already in use; name another --port" in done.stderr


def test_bounds_pings_and_ctrl_c(tmp_path):
    flags = ["--joint-limits", "-1..0.75", "--max-step", "0.25", "--act-timeout", "1h"]
    with contextlib.closing(Server(tmp_path, OBEDIENT, *flags)) as server:
        client = Client(server)
        assert firsts(client.act("ramp(9, 9, 9)")) == [0.375, 0.625, 0.75]
        client.send("infer", observation=observation("time.sleep(3600)"))
        assert all(client.socket.ping().wait(100) for _ in range(3))
        server.process.send_signal(signal.SIGINT)
        server.read_until("episode 1, env 0: ended after")
        assert server.process.wait() == 130


def test_a_policy_that_hangs_is_answered_for(tmp_path):
    source = "import time\ntime.sleep(3600)"
    with contextlib.closing(Server(tmp_path, source, "--act-timeout", "200ms")) as server:
        server.read_until("warning: .*my pölicy.py cannot be imported")
        assert firsts(Client(server).act("")) == [START[0]]
        server.read_until(r"timeout after 0 actions \(still running after 200ms\)")
