# ASPIRE's second stage on BEHAVIOR-1K: a fresh agent for each of seeds 1-25, with the library frozen.
tasks: [behavior/*]
method: transfer
interactive: true
control: false
library: .etude/behavior
behavior: {aspire: ~/ASPIRE}
agent: claude
feedback: trace
