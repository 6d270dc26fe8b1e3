# ASPIRE's main table on LIBERO-Pro, which is also the last row of its ablation.
tasks: [libero/object_swap/*, libero/object_task/*, libero/goal_swap/*, libero/goal_task/*, libero/spatial_swap/*, libero/spatial_task/*]
method: learn
library: .etude/libero-pro
threshold: 0.8
agent: claude
perception: sam3
feedback: trace
