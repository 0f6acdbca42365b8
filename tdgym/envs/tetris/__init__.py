"""Tetris as the research literature plays it."""

from tdgym.envs.tetris.pieces import PIECES, ROTATIONS

__all__ = ["PIECES", "ROTATIONS"]
