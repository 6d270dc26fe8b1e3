import functools
import os

import pytest

# As in a worker: compiling takes seconds. It must be set before robosuite is imported.
os.environ["NUMBA_DISABLE_JIT"] = "1"


@pytest.fixture(scope="session")
def start():
    """Begin an episode. Tests with the same settings share a Server, as cases share a worker."""
    from robot import Robot

    from etude.host.server import Server

    @functools.lru_cache(3)
    def server(**settings):
        server = Server()
        server.hello(**{"libero": os.environ["LIBERO_PACKAGE"]} | settings)
        return server

    def start(task, seed, marks=False, events=False, **settings):
        return Robot(server(**settings), task, seed, marks=marks, events=events)

    return start
