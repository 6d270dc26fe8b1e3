# ASPIRE's main table on robosuite.
tasks: [robosuite/*]
method: learn
library: .etude/robosuite
threshold: 1
agent: claude
perception: sam3
feedback: trace
