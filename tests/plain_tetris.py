"""Tetris and its features on a plain grid, cell by cell, to check the bitboards against.

A grid here is a list of rows from the floor up.
"""

from itertools import groupby, pairwise

import numpy as np
from hypothesis import strategies as st

# Each rotation's cells as (x, y), turning clockwise.
SHAPES = {
    "I": ["00 10 20 30", "00 01 02 03"],
    "O": ["00 10 01 11"],
    "T": ["00 10 20 11", "00 01 02 11", "01 11 21 10", "10 11 12 01"],
    "S": ["00 10 11 21", "10 11 01 02"],
    "Z": ["01 11 10 20", "00 01 11 12"],
    "J": ["00 10 20 01", "00 01 02 12", "01 11 21 20", "00 10 11 12"],
    "L": ["00 10 20 21", "00 10 01 02", "00 01 11 21", "02 12 11 10"],
}
SHAPES = {
    name: [[(int(x), int(y)) for x, y in cells.split()] for cells in turns]
    for name, turns in SHAPES.items()
}


def placements(piece, width):
    """The cells of each legal action, before they fall."""
    return {
        rotation * width + left: [(x + left, y) for x, y in cells]
        for rotation, cells in enumerate(SHAPES["IOTSZJL"[piece]])
        for left in range(width - max(x for x, _ in cells))
    }


def drop(board, cells, overflow="before"):
    """The grid that follows, which has four more rows, and what happened."""
    height, width = board.shape
    grid = board[::-1].tolist() + [[0] * width for _ in range(4)]
    lift = height
    while lift and not any(grid[y + lift - 1][x] for x, y in cells):
        lift -= 1
    landed = [(x, y + lift) for x, y in cells]
    for x, y in landed:
        grid[y][x] = 1
    full = [y for y in range(height + 4) if all(grid[y])]
    top = max(y for _, y in landed)
    loses = top - (len(full) if overflow == "after" else 0) >= height
    full = [] if loses else full
    after = [row for y, row in enumerate(grid) if y not in full] + [[0] * width for _ in full]
    eroded = len(full) * sum(y in full for _, y in landed)
    return after, {
        "lines": len(full),
        "loses": loses,
        "landing": (lift + top) / 2,
        "eroded": eroded,
    }


def as_board(grid, height):
    return np.array(grid[:height][::-1], np.int8)


def changes(cells):
    return sum(a != b for a, b in pairwise(cells))


def features(grid, rows, landing=0, eroded=0, **_):
    """Every feature by name, for a board that is `rows` high."""
    width = len(grid[0])
    columns = [list(column) for column in zip(*grid, strict=True)]
    h = [max((y + 1 for y, cell in enumerate(column) if cell), default=0) for column in columns]
    rises, walled = [b - a for a, b in pairwise(h)], [rows, *h, rows]
    holes = [(x, y) for x in range(width) for y in range(h[x]) if not grid[y][x]]

    def is_well(x, y):
        row = [1, *grid[y], 1]
        return y < rows and row[x : x + 3] == [1, 0, 1]

    wells = depths = 0
    for x, column in enumerate(columns):
        for filled, run in groupby(range(len(column)), column.__getitem__):
            reach = [d for d, y in enumerate(run, 1) if not filled and is_well(x, y)]
            wells, depths = wells + sum(reach), depths + sum(range(max(reach, default=0) + 1))

    def scarcity(name):
        places = 0
        for cells in placements("IOTSZJL".index(name), width).values():
            lifts = {h[x] - min(y for at, y in cells if at == x) for x, _ in cells}
            places += len(lifts) == 1 and max(lifts) + max(y for _, y in cells) < rows
        return {0: 4, 1: 1}.get(places, 0)

    pit = [min(walled[x], walled[x + 2]) - h[x] for x in range(width)]
    top = max((y for _, y in holes), default=-1)
    lid = {y for x, at in holes if at == top for y in range(top + 1, h[x]) if grid[y][x]}
    lid_gaps, pressure = sum(grid[y].count(0) for y in lid), max(top + 10 - rows, 0)
    return {
        "heights": h,
        "differences": [abs(rise) for rise in rises],
        "greatest_height": max(h),
        "holes": len(holes),
        "constant": 1,
        "landing_height": landing,
        "eroded_cells": eroded,
        "row_transitions": sum(changes([1, *row, 1]) for row in grid[:rows]),
        "column_transitions": sum(changes([1, *column, 0]) for column in columns),
        "wells": wells,
        "well_depths": depths,
        "hole_depth": sum(sum(c[c.index(0) :]) for c in columns if 0 in c),
        "rows_with_holes": len({y for _, y in holes}),
        "diversity": len(set(rises) & {-2, -1, 0, 1, 2}),
        "total_height": sum(h),
        "bumpiness": sum(map(abs, rises)),
        "steps": [sum(abs(rise) == size for rise in rises) for size in range(4)],
        "peaks": sum(max(h[x] - max(h[x - 1], h[x + 1]), 0) for x in range(1, width - 1)),
        "pits": [sum(depth > least for depth in pit) for least in range(4)],
        "spare_pits": [max(sum(depth > least for depth in pit) - 1, 0) for least in (1, 2)],
        "headroom": [h.count(rows - room) for room in range(5)],
        "edge_heights": [h[0] + h[-1], h[1] + h[-2]],
        "scarcity_o": scarcity("O"),
        "scarcity_t": scarcity("T"),
        "scarcity_sz": scarcity("S") + scarcity("Z"),
        "scarcity_jl": scarcity("J") + scarcity("L"),
        "lid_rows": len(lid),
        "lid_gaps": lid_gaps,
        "top_row_gaps": grid[top].count(0) if holes else 0,
        "overhung": sum(y >= min(walled[x], walled[x + 2]) for x, y in holes),
        "pressure_squared": pressure**2,
        "pressed_lid_gaps": pressure * lid_gaps,
    }


@st.composite
def boards(draw, width):
    """Boards of any height, from sparse to nearly full, and often with lines ready to clear."""
    height = draw(st.sampled_from([4, 5, 10, 20, 28]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    level, rough = draw(st.integers(0, height)), draw(st.sampled_from([0, 1, 2, height]))
    tops = level + rng.integers(-rough, rough + 1, width)
    tops[rng.integers(width)] -= draw(st.integers(0, 5))
    density = draw(st.sampled_from([0.3, 0.7, 0.9, 1.0]))
    grid = (np.arange(height)[:, None] < tops) & (rng.random((height, width)) < density)
    grid[grid.all(axis=1), tops.argmin()] = False
    return grid[::-1].astype(np.int8)


def drawn(picture):
    """A board from rows of # and ., top first."""
    return np.array([[cell == "#" for cell in row] for row in picture.split()], np.int8)
