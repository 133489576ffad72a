"""The parts of the benchmark.

Each is a module whose `run(data)` yields rows, and whose docstring is printed above them. A module
imports a peer's library only where it calls it, so that no process carries another side's memory.
"""

NAMES = [
    "classic",
    "options",
    "single",
    "load",
    "quality",
    "command",
    "scaling",
    "http",
    "spark",
    "shapes",
    "accuracy",
]
