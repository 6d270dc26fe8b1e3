# Needs no key: the agent only plays the program. `--agent claude` tries a model in its place.
tasks: [libero/object/0]
method: learn
library: .etude/smoke
program: ../libero/into_basket.py
agent: {command: [sim, run]}
perception: oracle
cases: {dev: 51, val: 66, heldout: 1}
