# Balance a pole, with no model: `etude run examples/gym/etude.yaml`.
tasks: [gym/CartPole-v1]
method: debug
agent: tune
program: policy.py
budget: {episodes: 60}
