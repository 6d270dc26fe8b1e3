# In this folder: `etude doctor --host`, then `etude judge program.py --task host/push`.
tasks: [host/push]
host: {script: table.py}
agent: claude
budget: {usd: 2}
