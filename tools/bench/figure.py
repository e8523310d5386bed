"""A figure that is measured in several settings and has a target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    target: str
    # As in str.format.
    style: str
    values: dict[str, float]
