"""What a section reports. Rows are stored as JSON just as they are here."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Goal:
    """A must is a requirement, and an aim is a hope."""

    must: float
    aim: float | None = None
    at_most: bool = False

    def verdict(self, value: float) -> str:
        def reaches(bound: float) -> bool:
            return value <= bound if self.at_most else value >= bound

        if not reaches(self.must):
            return "missed"
        return "met, aim too" if self.aim is not None and reaches(self.aim) else "met"


@dataclass(frozen=True)
class Row:
    """One line of a table. The goal is for its last cell."""

    table: str
    cells: dict[str, Any]
    goal: Goal | None = None


def race(
    table: str, work: str, ours: float, peer: float, goal: Goal | None = None, unit: str = "s"
) -> Row:
    cells = {f"textbayes ({unit})": ours, f"Peer ({unit})": peer, "Times as fast": peer / ours}
    return Row(table, {"Work": work, **cells}, goal)


def figure(table: str, measure: str, value: float, goal: Goal | None = None) -> Row:
    return Row(table, {"Measure": measure, "Value": value}, goal)
