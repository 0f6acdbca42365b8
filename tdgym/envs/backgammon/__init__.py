"""Backgammon without the doubling cube."""

from tdgym.envs.backgammon.position import START, Play, Position, legal_plays

__all__ = ["START", "Play", "Position", "legal_plays"]
