"""A figure that is measured in several settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    # As in str.format.
    style: str
    values: dict[str, float]
