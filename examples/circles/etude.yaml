repo: .
objective: Pack 26 circles in the unit square with the largest sum of radii. The best known is 2.635983.
evaluate: python3 check.py
edit: [solver.py]
agent: {kind: tune, episodes: 120}
trials: 3
workers: 2
