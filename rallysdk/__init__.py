"""Turn one camera's tennis or badminton video into a match timeline and a report.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rallysdk.errors import RallyError

if TYPE_CHECKING:
    from rallysdk.api.analyzer import Analyzer, analyze
    from rallysdk.api.match import Match, load
    from rallysdk.api.settings import Settings

__all__ = ["Analyzer", "Match", "RallyError", "Settings", "analyze", "load"]
_MODULES = {"Analyzer": "analyzer", "analyze": "analyzer", "Match": "match", "load": "match", "Settings": "settings"}

if not TYPE_CHECKING:  # so that a misspelt name is still a type error

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'rallysdk' has no attribute {name!r}")
        return getattr(import_module(f"rallysdk.api.{_MODULES[name]}"), name)
