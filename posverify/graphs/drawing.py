"""A graph as its author drew it, before any check or projection."""

from dataclasses import dataclass, field

Edge = tuple[str, str]


@dataclass
class Drawing:
    """What every reader of a graph format returns."""

    nodes: list[str] = field(default_factory=list)
    directed: list[Edge] = field(default_factory=list)
    bidirected: list[Edge] = field(default_factory=list)
    latent: list[str] = field(default_factory=list)
    exposure: list[str] = field(default_factory=list)
    outcome: list[str] = field(default_factory=list)
    adjusted: list[str] = field(default_factory=list)
