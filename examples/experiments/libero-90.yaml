# Builds the library that long-zero-shot.yaml uses, in 18 batches of five.
tasks: [libero/90/*]
method: learn
library: .etude/libero-90
batch: 5
evolve: false
agent: claude
perception: sam3
feedback: trace
