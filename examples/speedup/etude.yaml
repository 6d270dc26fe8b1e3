repo: .
objective: Make bessel.py faster, while its answers stay right to 1e-9.
evaluate: python3 bench.py
goal: minimize
constraints: [failed_tests == 0]
edit: [bessel.py]
agent: {kind: tune, episodes: 50}
trials: 3
