# In this folder: `etude judge push.py --config metaworld.yaml`.
tasks: [gym/Meta-World/MT1@push-v3]
gym:
  packages: [metaworld==3.1.2]
  import: [metaworld]
  # Meta-World draws its goals when it is made, and ignores the seed of reset.
  make: {env_name: $variant, seed: $seed, num_goals: 1}
  instruction: >-
    Bring the puck to the goal. obs[0:3] is the hand, obs[3] its opening, obs[4:7] the puck
    and obs[36:39] the goal. An action moves the hand in x, y and z, then closes it at 1.
program: push.py
agent: tune
budget: {episodes: 100}
