"""The space by which an environment or a wrapper says that its rows stand for the actions."""

from gymnasium.spaces import Box


class ActionRows(Box):
    """A `Box` of shape (actions, features), whose row a holds the features x(s, a).

    Linear control agents give all the rows one weight vector. Any other `Box` they flatten.
    """

    def __repr__(self) -> str:
        return super().__repr__().replace("Box", "ActionRows", 1)
