"""The tightest bounds: linear programs over response types, with both ends proved."""

from posverify.bounds.judge import Bounds
from posverify.bounds.objective import Objective

__all__ = ["Bounds", "Objective"]
