# Needs no key. `--agent claude` tries a model in its place.
tasks: [gym/CartPole-v1]
method: debug
program: ../gym/policy.py
agent: {kind: tune, episodes: 16}
cases: {heldout: 1-5}
