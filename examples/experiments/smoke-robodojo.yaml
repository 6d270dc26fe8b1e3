# Needs RoboDojo and an RTX GPU, but no key: the agent only plays the program.
# For a container, add `image: robodojo:cuda12.8` beside the checkout.
tasks: [robodojo/general_pickup]
program: ../robodojo/policy.py
agent: {command: [sim, run, --timeout, 1h]}
robodojo:
  checkout: ~/RoboDojo
  depth: true
cases: {dev: 2000, val: 2010, heldout: 0}
