"""What a user can choose about the ball network."""

from dataclasses import dataclass
from typing import Literal

from rallysdk.training.layers import BACKBONE

Stage = Literal["both", "search", "tight"]


@dataclass(frozen=True)
class Options:
    backbone: str = BACKBONE
    """A timm name of the MobileNet or EfficientNet family."""
    detail: bool = False
    """Add RallyTrace's branch that looks at full resolution."""
    wide_decoder: bool = False
    """Use RallyTrace's Search decoder: 96 channels, features down to stride 32, fused in both directions."""
    stage: Stage = "both"
    """The stage whose scales the crops are drawn from."""
