"""Agents that learn value functions by the standard environment loop."""

from tdgym.agents.agent import Agent
from tdgym.agents.backgammon.td_gammon import TDGammon
from tdgym.agents.evaluation.scores import Evaluation
from tdgym.agents.learning.history import History
from tdgym.agents.learning.repetition import Runs
from tdgym.agents.learning.schedules import ExponentialDecay, HarmonicDecay, LinearDecay
from tdgym.agents.methods.afterstate_td import AfterstateTD
from tdgym.agents.methods.emphatic_td import EmphaticTD
from tdgym.agents.methods.expected_sarsa import ExpectedSarsa
from tdgym.agents.methods.fitted_q import FittedQ
from tdgym.agents.methods.gradient_mc import GradientMC, OfflineLambdaReturn
from tdgym.agents.methods.gradient_td import GTD2, TDC
from tdgym.agents.methods.lstd import LSTD
from tdgym.agents.methods.n_step import NStepSarsa, NStepTD
from tdgym.agents.methods.neural import NeuralSarsa, NeuralTD
from tdgym.agents.methods.q_learning import QLearning
from tdgym.agents.methods.sarsa import Sarsa
from tdgym.agents.methods.td import TD
from tdgym.agents.plain import PlainAgent, Savable
from tdgym.agents.tetris.controller import Controller
from tdgym.agents.tetris.cross_entropy import CrossEntropy
from tdgym.agents.tetris.evolution import EvolutionStrategy
from tdgym.agents.tetris.lambda_pi import LambdaPolicyIteration
from tdgym.agents.tetris.linear_program import LinearProgram
from tdgym.agents.tetris.natural_gradient import NaturalGradient
from tdgym.agents.tetris.rollout import Rollout
from tdgym.agents.values.locally_weighted import LocallyWeighted

__all__ = [
    "GTD2",
    "LSTD",
    "TD",
    "TDC",
    "AfterstateTD",
    "Agent",
    "Controller",
    "CrossEntropy",
    "EmphaticTD",
    "Evaluation",
    "EvolutionStrategy",
    "ExpectedSarsa",
    "ExponentialDecay",
    "FittedQ",
    "GradientMC",
    "HarmonicDecay",
    "History",
    "LambdaPolicyIteration",
    "LinearDecay",
    "LinearProgram",
    "LocallyWeighted",
    "NStepSarsa",
    "NStepTD",
    "NaturalGradient",
    "NeuralSarsa",
    "NeuralTD",
    "OfflineLambdaReturn",
    "PlainAgent",
    "QLearning",
    "Rollout",
    "Runs",
    "Sarsa",
    "TDGammon",
]

_PREDICTION = GradientMC, OfflineLambdaReturn, TD, NStepTD, LSTD, GTD2, TDC, EmphaticTD, NeuralTD
_CONTROL = Sarsa, NStepSarsa, ExpectedSarsa, QLearning, NeuralSarsa, AfterstateTD
_TETRIS = (
    Controller,
    LambdaPolicyIteration,
    NaturalGradient,
    LinearProgram,
    CrossEntropy,
    EvolutionStrategy,
)

# The agents that `tdgym.load` can open, by name.
AGENTS: dict[str, type[Agent]] = {cls.__name__: cls for cls in _PREDICTION + _CONTROL}
GAME_PLAYERS: dict[str, type[Savable]] = {cls.__name__: cls for cls in (*_TETRIS, TDGammon)}
