"""Turns to test on, and the boards that they lead to."""

import numpy as np

from tdgym.envs.backgammon import START, Position, legal_plays


def position(mover, opponent):
    """From {point: checkers} for each side, in its own numbering, where the bar is 25."""
    return Position(*([side.get(point, 0) for point in range(1, 26)] for side in (mover, opponent)))


def scattered(rng):
    """Checkers strewn over a random part of the board, which makes bear-offs and blocks common."""
    while True:
        sides = [np.zeros(25, int), np.zeros(25, int)]
        for side, other in (sides, sides[::-1]):
            reach = rng.choice([3, 6, 7, 12, 24, 25])
            free = [i for i in range(reach) if i == 24 or not other[23 - i]] or [24]
            places = rng.choice(free, rng.integers(1, 16))
            np.add.at(side, rng.choice(places, rng.choice([1, 2, 3, 8, 15, 15])), 1)
        if not all(side[24] and side[:6].min() > 1 for side in sides):
            return Position(*sides)


def turns(n, seed=0):
    """Positions with dice: every other one from random play, and the rest scattered."""
    rng, played = np.random.default_rng(seed), START
    for number in range(n):
        dice = tuple(rng.integers(1, 7, 2).tolist())
        yield played if number % 2 else scattered(rng), dice
        if number % 2:
            plays = legal_plays(played, dice)
            played = (plays[rng.integers(len(plays))].after if plays else played).swapped()
            played = START if played.is_over else played


def openspiel_turns(games, seed=0):
    """The turns of OpenSpiel's random games, each with the boards that it says they can leave."""
    import pyspiel

    def line(state, title):
        return next(line for line in str(state).splitlines() if line.startswith(title))

    def board(state, player):
        bar, sides = line(state, "Bar:"), []
        for side in (player, 1 - player):
            counts = [state.board(side, i) for i in range(24)]
            sides.append((*(counts if side else counts[::-1]), bar.count("xo"[side])))
        return tuple(sides)

    def endings(state, player):
        """It makes two decisions of doubles, with no roll between."""
        if state.current_player() != player:
            return [state]
        return [end for one in state.legal_actions() for end in endings(state.child(one), player)]

    rng = np.random.default_rng(seed)
    for _ in range(games):
        state = pyspiel.load_game("backgammon").new_initial_state()
        while not state.is_terminal():
            if (player := state.current_player()) < 0:
                state.apply_action(rng.choice(state.legal_actions()))
                continue
            dice = [int(c) for c in line(state, "Dice:") if c.isdigit()][:2]
            before, ends = board(state, player), endings(state, player)
            yield Position(*before), dice, {board(end, player) for end in ends} - {before}
            state = ends[rng.integers(len(ends))]


def boards_of(plays):
    return {(play.after.mover, play.after.opponent) for play in plays}


def boards_by_mask(env, position, dice):
    """Every board that following the mask can leave, in an environment with no opponent."""
    observation, info = env.reset(seed=0, options={"position": position, "dice": dice})
    if env.passed:
        return set()
    found, seen, waiting = set(), set(), [(env.state, info["action_mask"])]
    for state, mask in waiting:
        for action in np.flatnonzero(mask):
            env.catch_up(list(state), 0)
            env.passed = False
            observation, _, over, _, info = env.step(action)
            if over or env.passed:
                found.add((tuple(observation[:25].tolist()), tuple(observation[25:50].tolist())))
            elif env.state[:56] not in seen:
                seen.add(env.state[:56])
                waiting.append((env.state, info["action_mask"]))
    return found


def lone_env():
    """The environment with the opponent's turns taken out, so that a turn's board stays in view."""
    from tdgym.envs.backgammon.environment import BackgammonEnv

    class Lone(BackgammonEnv):
        def reset(self, **arguments):
            self.passed = False
            return super().reset(**arguments)

        def _wait(self, state, dice):
            self.passed = True

    return Lone(opponent=print, strict=True)
