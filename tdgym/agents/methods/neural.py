"""Semi-gradient TD(λ) and Sarsa(λ) on a network: Sutton and Barto (2nd edition), section 9.7."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from tdgym.agents import defaults
from tdgym.agents.agent import Agent
from tdgym.agents.control import Control
from tdgym.agents.fields import ON_POLICY, Carried
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Lambda, steadied
from tdgym.agents.prediction import Prediction
from tdgym.agents.values.network import Perceptron
from tdgym.declared import FIXED, USUAL, Count, own


class Neural(Agent):
    """Its values come from one hidden layer of sigmoids.

        z = γλz + ∇v(s)        w += α δ z

    Its `weights` are one flat vector, which `layers` takes apart. By default they are drawn.
    """

    lam: Lambda = USUAL
    hidden: Annotated[Count, FIXED, "The number of hidden units."] = 32
    output: Annotated[
        Literal["linear", "sigmoid"], FIXED, "A sigmoid gives values from 0 to 1."
    ] = "linear"
    w: Perceptron = own()  # type: ignore[assignment]
    reach: Carried = own()  # how many times the gradient the trace may be

    def back_up(self, step: Step, action: int, v_next: float) -> float:
        w, decay, reach = self.w, self.gamma * self.lam, self.reach + 1
        delta = step.reward + step.discount * v_next - w.accumulate_gradient(step.x, action)
        w.add_traces(steadied(step, reach * w.gradient_square()) * delta)
        w.decay(decay)
        self.reach = decay * reach
        return delta

    @property
    def layers(self) -> tuple[NDArray[np.float64], ...]:
        """(W1, b1, W2, b2), such that the outputs are sigmoid(x @ W1 + b1) @ W2 + b2."""
        first, second = np.split(self.weights, [(self.n_features + 1) * self.hidden])
        first, second = first.reshape(-1, self.hidden), second.reshape(-1, self.hidden + 1).T
        return first[:-1], first[-1], second[:-1], second[-1]


class NeuralTD(Neural, Prediction):
    """Learns the state values of a policy with a network."""

    tuning: ClassVar = defaults.NEURAL_TD
    behavior: ClassVar = ON_POLICY  # type: ignore[misc]

    def update(self, step: Step) -> float:
        return self.back_up(step, 0, 0.0 if step.terminated else self.w.value(step.x_next))


class NeuralSarsa(Neural, Control):
    """Learns the action values of its own policy with a network, which has an output for each."""

    tuning: ClassVar = defaults.NEURAL_SARSA

    def update(self, step: Step) -> float:
        return self.back_up(step, step.action, step.q_next)
