"""The parts of the benchmark, in the order that they run: the one without a must comes last.

Each is a module whose `run(data)` yields rows. Its docstring is their heading and introduction.
"""

NAMES = [
    "accuracy",
    "classic",
    "single",
    "load",
    "compressed",
    "options",
    "quality",
    "untidy",
    "histories",
    "decisions",
    "labels",
    "vectors",
    "suggest",
    "command",
    "first_run",
    "mail",
    "http",
    "scaling",
    "spark",
    "shapes",
]
