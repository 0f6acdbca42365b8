"""Learning from the returns of the steps in a window, once they are complete."""

from tdgym.agents.values.weights import Weights
from tdgym.agents.values.window import Window


def note_returns(window: Window, w: Weights, G: float, gamma: float, lam: float) -> None:
    """Make each step's target its λ-return, going back from the value G after the last."""
    for t in range(window.length() - 1, -1, -1):
        G = window.reward(t) + gamma * G
        window.set_target(G, t)
        if lam < 1:
            action = window.recall(t)
            G = (1 - lam) * w.value(window.x, action) + lam * G


def learn_from_oldest(n: int, window: Window, w: Weights, alpha: float) -> float:
    """w += α (G − v) x for each of so many steps in turn. Returns the worst error."""
    worst = 0.0
    for t in range(n):
        action = window.recall(t)
        error = window.target(t) - w.value(window.x, action)
        w.add(alpha * error, window.x, action)
        if not abs(error) <= abs(worst):
            worst = error
    window.drop(n)
    return worst
