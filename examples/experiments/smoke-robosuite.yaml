# Needs no key. `--agent claude` tries a model in its place.
tasks: [robosuite/cube_stack]
method: evolve
program: ../demo/program.py
agent: {kind: tune, episodes: 24}
candidates: 2
rounds: 1
cases: {dev: 101-104, val: 126-128, heldout: 1-3}
