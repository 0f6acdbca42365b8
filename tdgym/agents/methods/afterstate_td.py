"""TD(λ) on the values of afterstates: Sutton and Barto (2nd edition), section 6.8."""

from typing import ClassVar

from tdgym.agents.methods.sarsa import Sarsa


class AfterstateTD(Sarsa):
    """Learns the value of the board after a move, and takes the best reward plus value.

        q(s, a) = r(s, a) + w · x(s, a)        δ = r + γ q(s', a') − q(s, a)        w += α δ z

    It needs `AfterstateFeatures`, and has a weight for each feature.
    """

    afterstates: ClassVar = True
