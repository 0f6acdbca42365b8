"""Semi-gradient TD(λ) and Sarsa(λ) on a network: Sutton and Barto (2nd edition), section 9.7."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.agents.control import ControlAgent
from tdgym.agents.learning.learner import Memory
from tdgym.agents.methods.sarsa import SarsaRule
from tdgym.agents.methods.td import TDRule
from tdgym.agents.prediction import PredictionAgent
from tdgym.agents.traced import LambdaAgent
from tdgym.agents.values import network
from tdgym.agents.values.features import MAX_WEIGHTS, FeatureSpace
from tdgym.agents.values.weights import Linear, Values
from tdgym.agents.vector import AnyEnv


class NeuralAgent(LambdaAgent):
    """An agent whose values come from one hidden layer of sigmoids.

        z = γλz + ∇v(s)        w += α δ z

    Its `weights` are one flat vector, which `layers` takes apart.

    Args:
        hidden: The number of hidden units.
        output: "linear", or "sigmoid" for values from 0 to 1, as in TD-Gammon.
        initial_weights: By default, drawn from the seed.
    """

    _usual_lam = 0.7
    _per_feature = False

    def __init__(
        self,
        env: AnyEnv,
        alpha: Any = None,
        *,
        hidden: int = 32,
        output: str = "linear",
        initial_weights: Any = None,
        **options: Any,
    ) -> None:
        self._hidden = checks.whole("hidden", hidden)
        self._output = checks.one_of("output", output, ["linear", "sigmoid"])
        super().__init__(env, alpha, **options)
        self.weights = self._random_weights() if initial_weights is None else initial_weights

    @property
    def layers(self) -> tuple[NDArray[np.float64], ...]:
        """(W1, b1, W2, b2), such that the outputs are sigmoid(x @ W1 + b1) @ W2 + b2."""
        first, second = np.split(self.weights, [(self._features.size + 1) * self._hidden])
        first, second = first.reshape(-1, self._hidden), second.reshape(self._n_outputs, -1).T
        return first[:-1], first[-1], second[:-1], second[-1]

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "hidden": self._hidden, "output": self._output}

    def _random_weights(self) -> NDArray[np.float64]:
        rng, inputs = np.random.default_rng([self.seed, self._hidden]), self._features
        # Wide enough that the units differ from the start, which is most of what they must learn.
        first = rng.normal(0, 3 / np.sqrt(inputs.most_active + 1), (inputs.size + 1) * self._hidden)
        second = rng.normal(0, 0.1 / np.sqrt(self._hidden), self._n_outputs * (self._hidden + 1))
        return np.concatenate([first, second])

    def _new_features(self) -> FeatureSpace:
        return FeatureSpace(self._env.observation_space, 1)

    def _least_square(self) -> float:
        return 1.0  # the biases' own input

    def _weights_shape(self) -> tuple[int, ...]:
        size = (self._features.size + 1) * self._hidden + self._n_outputs * (self._hidden + 1)
        return (checks.whole("the number of weights", size, high=MAX_WEIGHTS),)

    def _new_values(self, linear: Linear) -> Values:
        return network.create(linear, self._features.size, self._hidden, self._output == "sigmoid")

    def _new_memory(self, values: Any) -> Memory:
        return network.NetworkTraces(values, self.gamma, self.lam)

    def _default_alpha(self) -> float:
        # The output weights see hidden units near 1/2, and a sigmoid output has a slope of 1/4.
        square = (1 + self._hidden / 4) / (16 if self._output == "sigmoid" else 1)
        return self._unit_alpha * self._per_trace() / square


class NeuralTD(NeuralAgent, PredictionAgent):
    """Learns the state values of a policy with a network.

    Takes `env` and `alpha`, then by keyword `hidden`, `output`, `lam`, `policy`, and those of
    `Agent`.
    """

    _method = TDRule()
    _unit_alpha = 0.2
    _steady_steps = 3000


class NeuralSarsa(NeuralAgent, ControlAgent):
    """Learns the action values of its own policy with a network.

    It has an output for each action. Takes `env` and `alpha`, then by keyword `hidden`, `output`,
    `lam`, `epsilon` or `temperature`, and those of `Agent`.
    """

    _method = SarsaRule()
    _unit_alpha = 0.2
    _steady_steps = 100_000
