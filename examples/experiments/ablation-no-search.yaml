# The second row of ASPIRE's ablation: traces and a library, but no search.
tasks: [libero/object_swap/*, libero/object_task/*, libero/goal_swap/*, libero/goal_task/*, libero/spatial_swap/*, libero/spatial_task/*]
method: learn
library: .etude/no-search
evolve: false
threshold: 0.8
agent: claude
perception: sam3
feedback: trace
