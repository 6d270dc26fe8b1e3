# The first row of ASPIRE's ablation: no traces, no library and no search.
tasks: [libero/object_swap/*, libero/object_task/*, libero/goal_swap/*, libero/goal_task/*, libero/spatial_swap/*, libero/spatial_task/*]
method: debug
agent: claude
perception: sam3
feedback: outcome
