# ASPIRE's scaling curve: one unpractised program for each Long task, from libraries of 0, 25, 50 and 90 tasks.
tasks: [libero/10_swap/*, libero/10_task/*]
method: transfer
library: .etude/libero-90
tags: [tasks-25, tasks-50, tasks-90]
agent: claude
perception: sam3
feedback: trace
