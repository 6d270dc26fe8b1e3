"""etude's episode loop, which RoboDojo imports. etude refuses to run if this copy differs.

The policy is not here: it is in a sandbox, behind the server that model_client talks to.
"""

from typing import Any

# How many times in an episode the server is sent pictures for the record.
PICTURES = 6


def eval_one_episode(TASK_ENV: Any, model_client: Any) -> None:
    env = TASK_ENV

    def report(event: str, **facts: Any) -> bool:
        """Return whether to play on. Older clients forward no call of our own, but all do this."""
        return bool(model_client.call(func_name="prepare_case", obs={"event": event, **facts}))

    # A spare is not played, so no program sees a layout that was not asked for.
    playing = report("begin", layout=int(env.env_seeds[0]), limit=int(env.step_lim))
    obs = env.get_obs()
    steps = 0
    chunk: list[Any] = []
    while playing and not env.is_episode_end():
        if not chunk:
            model_client.call(func_name="update_obs", obs=obs)
            chunk = list(model_client.call(func_name="get_action"))
        action = chunk.pop(0)
        env.take_action(action)
        # After every action, since each observation is a frame of the video.
        obs = env.get_obs()
        steps += 1
        pictured = steps % (env.step_lim // PICTURES + 1) == 0
        vision = obs["vision"] if pictured else None
        playing = report("step", action=action, state=obs["state"], vision=vision)

    if not playing and not env.is_episode_end():
        # Success starts as true, so merely to return would score one.
        env.success[0] = False
    if not env.is_episode_end():
        raise RuntimeError("RoboDojo did not end an episode that had failed")
    report("end", vision=obs["vision"])
