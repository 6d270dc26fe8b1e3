# ASPIRE v1.0's campaign on 80 tasks. The arms "before revisits" and "learn" are its two figures.
tasks: [libero/*_swap/*, libero/*_task/*]
method: learn
library: .etude/backward-transfer
threshold: 0.9
agent: claude
perception: sam3
feedback: trace
