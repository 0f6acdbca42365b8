"""TD(λ) on the values of afterstates: Sutton and Barto (2nd edition), section 6.8."""

from tdgym.agents.control import ControlAgent
from tdgym.agents.methods.sarsa import SarsaRule
from tdgym.agents.traced import TracedAgent
from tdgym.agents.values.features import FeatureSpace
from tdgym.agents.values.rows import AFTERSTATE_VALUES


class AfterstateTD(TracedAgent, ControlAgent):
    """Learns the value of the board after a move, and takes the best reward plus value.

        q(s, a) = r(s, a) + w · x(s, a)        δ = r + γ q(s', a') − q(s, a)        w += α δ z

    It needs `AfterstateFeatures`, and has a weight for each feature. Takes the same arguments as
    `Sarsa`.
    """

    _method = SarsaRule()

    def _new_features(self) -> FeatureSpace:
        return FeatureSpace(self._env.observation_space, self._n_actions, AFTERSTATE_VALUES)
