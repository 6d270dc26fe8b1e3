import functools
import os

import pytest

# As in a worker: compiling takes seconds. It must be set before robosuite is imported.
os.environ["NUMBA_DISABLE_JIT"] = "1"


@pytest.fixture(scope="session")
def start():
    """Begin an episode on the one Server that all tests share, as cases share a worker."""
    from robot import Robot

    from etude.host.server import Server

    return functools.partial(Robot, Server())
