# The run that wrote examples/library. docs/performance.md has its figures.
tasks: [libero/goal/8, libero/goal/7, libero/goal/6, libero/90/7]
method: learn
library: library
perception: oracle
agent: {kind: external, episodes: 60}
agents: 4
batch: 2
candidates: 2
evolve_rounds: 1
threshold: 0.8
cases: {heldout: 1-25}
