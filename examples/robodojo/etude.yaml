# Set checkout, and image if RoboDojo is to run in docker. docs/robodojo.md has the rest.
tasks: [robodojo/general_pickup]
program: policy.py
agent: claude
robodojo:
  checkout: ~/RoboDojo
  depth: true
  gpus: [0]
limits: {cpu: 2m, wall: 5m}
# A fifth of the held-out layouts: about an hour, where all would take five.
cases: {heldout: [0-9, 1000-1009]}
budget: {episodes: 40, time: 6h}
