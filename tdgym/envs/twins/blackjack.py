"""Blackjack with an endless deck: Sutton and Barto, Example 5.1, as `Blackjack-v1` has it."""

import sys
from typing import Any

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.twins.twin import Twin, Unlike

# In a state, a hand is its count of cards, their sum with aces as 1, its aces, and the cards.
CARDS, SUM, ACES, FIRST = range(4)
PLAYER, DEALER, SUIT, FACE, SIZE = 0, 25, 45, 46, 47
STICK, HIT = range(2)


def has_usable_ace(state: State, hand: int) -> bool:
    return bool(state[hand + ACES] > 0 and state[hand + SUM] <= 11)


def total(state: State, hand: int) -> int:
    return int(state[hand + SUM] + 10 * has_usable_ace(state, hand))


def is_natural(state: State, hand: int) -> bool:
    return bool(state[hand + CARDS] == 2 and total(state, hand) == 21)


class Blackjack(Twin):
    natural: bool
    sab: bool
    deck: tuple[int, ...]

    @classmethod
    def terms(cls, env: Any) -> dict[str, Any]:
        deck = tuple(sys.modules[type(env).__module__].deck)
        if not set(deck) <= set(range(1, 11)):
            raise Unlike("its deck has other cards than 1 to 10")
        return {"natural": bool(env.natural), "sab": bool(env.sab), "deck": deck}

    def blank_state(self) -> State:
        return np.zeros(SIZE, np.int64)

    def deal(self, state: State, hand: int, rng: np.random.Generator) -> None:
        card = state[hand + FIRST + state[hand + CARDS]] = rng.choice(self.deck)
        state[hand + CARDS] += 1
        state[hand + SUM] += card
        state[hand + ACES] += card == 1

    def start(self, state: State, rng: np.random.Generator) -> None:
        for hand in (DEALER, DEALER, PLAYER, PLAYER):
            self.deal(state, hand, rng)
        state[SUIT] = rng.integers(4)  # these two are only for the picture
        if state[DEALER + FIRST] == 10:
            state[FACE] = rng.integers(3)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        if action == HIT:
            self.deal(state, PLAYER, rng)
            bust = total(state, PLAYER) > 21
            return -1.0 if bust else 0.0, bust
        while total(state, DEALER) < 17:
            self.deal(state, DEALER, rng)
        mine, theirs = total(state, PLAYER), total(state, DEALER)
        reward = 1.0 if theirs > 21 or mine > theirs else -1.0 if mine < theirs else 0.0
        if is_natural(state, PLAYER):
            if self.sab and not is_natural(state, DEALER):
                return 1.0, True
            if self.natural and not self.sab and reward == 1:
                return 1.5, True
        return reward, True

    def observe(self, state: State, out: Any) -> None:
        out[0], out[1] = total(state, PLAYER), state[DEALER + FIRST]
        out[2] = has_usable_ace(state, PLAYER)

    def read(self, env: Any) -> State:
        state = self.blank_state()
        for hand, cards in (PLAYER, env.player), (DEALER, env.dealer):
            state[hand : hand + FIRST + len(cards)] = len(cards), sum(cards), cards.count(1), *cards
        state[SUIT] = "CDHS".index(env.dealer_top_card_suit)
        state[FACE] = max("JQK".find(env.dealer_top_card_value_str), 0)
        return state

    def write(self, state: State, env: Any, action: Any) -> None:
        env.player, env.dealer = (
            state[hand + FIRST :][: state[hand + CARDS]].tolist() for hand in (PLAYER, DEALER)
        )
        shown, env.dealer_top_card_suit = env.dealer[0], "CDHS"[state[SUIT]]
        env.dealer_top_card_value_str = {1: "A", 10: "JQK"[state[FACE]]}.get(shown, str(shown))
