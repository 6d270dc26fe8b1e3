# Zero-shot with the library of learn.yaml, and without it.
tasks: [libero/goal/1, libero/90/20, libero/90/11, libero/90/57]
method: transfer
library: ../library
perception: oracle
agent: external
agents: 8
cases: {heldout: 1-25}
