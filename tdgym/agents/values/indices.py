"""The checks on what a rule asks of features and weights."""

from tdgym import jit


@jit.inline
def check_action(action: int, n_actions: int) -> None:
    if not (0 <= action < n_actions and action == int(action)):
        raise IndexError("the action is not one that has weights (in prediction, only 0 has)")


@jit.inline
def check_entry(k: int, entries: int, action: int, n_actions: int) -> None:
    if not (0 <= k < entries and k == int(k)):
        raise IndexError("there is no feature of that number")
    check_action(action, n_actions)
