"""Feature encoders, as observation wrappers that work on any environment."""

from tdgym.wrappers.action_rows import ActionRows
from tdgym.wrappers.action_table import ActionTable
from tdgym.wrappers.afterstate_features import AfterstateFeatures
from tdgym.wrappers.clustering import Clustering
from tdgym.wrappers.coarse_coding import CoarseCoding
from tdgym.wrappers.encoder import ENCODERS, Encoder
from tdgym.wrappers.feature_table import FeatureTable
from tdgym.wrappers.fourier import Fourier
from tdgym.wrappers.join import Join
from tdgym.wrappers.kanerva import Kanerva
from tdgym.wrappers.l1_scaling import L1Scaling
from tdgym.wrappers.polynomial import Polynomial
from tdgym.wrappers.radial_basis import RadialBasis
from tdgym.wrappers.rescale import Rescale
from tdgym.wrappers.state_aggregation import StateAggregation
from tdgym.wrappers.tesauro_features import TesauroFeatures
from tdgym.wrappers.tetris_features import TetrisFeatures
from tdgym.wrappers.tile_coding import TileCoding

__all__ = [
    "ENCODERS",
    "ActionRows",
    "ActionTable",
    "AfterstateFeatures",
    "Clustering",
    "CoarseCoding",
    "Encoder",
    "FeatureTable",
    "Fourier",
    "Join",
    "Kanerva",
    "L1Scaling",
    "Polynomial",
    "RadialBasis",
    "Rescale",
    "StateAggregation",
    "TesauroFeatures",
    "TetrisFeatures",
    "TileCoding",
]

_BASES = (
    TileCoding,
    StateAggregation,
    Clustering,
    CoarseCoding,
    Kanerva,
    RadialBasis,
    Polynomial,
    Fourier,
)
_OTHERS = (
    Rescale,
    FeatureTable,
    Join,
    L1Scaling,
    TetrisFeatures,
    TesauroFeatures,
    AfterstateFeatures,
)
ENCODERS.update({cls.__name__: cls for cls in (*_BASES, *_OTHERS)})
