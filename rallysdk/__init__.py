"""Turn one camera's tennis or badminton video into a match timeline and a report.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rallysdk.errors import Cancelled as Cancelled
from rallysdk.errors import RallyError as RallyError

if TYPE_CHECKING:
    from rallysdk.api.analyzer import Analyzer as Analyzer
    from rallysdk.api.analyzer import analyze as analyze
    from rallysdk.api.match import Match as Match
    from rallysdk.api.match import load as load
    from rallysdk.api.review import Review as Review
    from rallysdk.api.season import Season as Season
    from rallysdk.batch.results import BatchProgress as BatchProgress
    from rallysdk.batch.results import BatchResult as BatchResult
    from rallysdk.batch.run import analyze_folder as analyze_folder
    from rallysdk.pipeline.settings import Settings as Settings
    from rallysdk.pipeline.streaming import Update as Update
    from rallysdk.video_export.selection import Selection as Selection

_MODULES = {
    "Analyzer": "api.analyzer",
    "BatchProgress": "batch.results",
    "BatchResult": "batch.results",
    "Match": "api.match",
    "Review": "api.review",
    "Season": "api.season",
    "Selection": "video_export.selection",
    "Settings": "pipeline.settings",
    "Update": "pipeline.streaming",
    "analyze": "api.analyzer",
    "analyze_folder": "batch.run",
    "load": "api.match",
}

if not TYPE_CHECKING:  # so that a misspelt name is still a type error
    __all__ = ["Cancelled", "RallyError", *_MODULES]

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'rallysdk' has no attribute {name!r}")
        return getattr(import_module(f"rallysdk.{_MODULES[name]}"), name)
