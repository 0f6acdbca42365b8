"""Backgammon against a network, with the mouse."""

from contextlib import closing
from typing import Any

from tdgym.envs.drawing import canvas  # isort: skip  # before pygame, whose greeting it hides
import pygame

from tdgym.agents import TDGammon
from tdgym.envs.backgammon import Play
from tdgym.envs.backgammon.board import OFF, destination
from tdgym.envs.backgammon.diagram import WINS
from tdgym.envs.drawing import backgammon as drawing
from tdgym.envs.drawing.backgammon import PANEL, RADIUS, area, centre
from tdgym.envs.drawing.canvas import BLUE, GREY, INK, PALE, PAPER, Sketch, write
from tdgym.envs.drawing.window import Window
from tdgym.experiments.play.backgammon_game import HUMAN, NET, Game

FPS, PAUSE = 30, 0.9  # seconds that the net's dice show before it plays
GOLD, SKY = (255, 204, 51), (110, 200, 255)
BUTTONS = {
    "Done": (pygame.Rect(PANEL, 376, 108, 40), pygame.K_SPACE),
    "Undo": (pygame.Rect(PANEL + 116, 376, 108, 40), pygame.K_u),
    "Hint": (pygame.Rect(PANEL, 424, 108, 40), pygame.K_h),
    "New": (pygame.Rect(PANEL + 116, 424, 108, 40), pygame.K_n),
}


class Table:
    """A game as its player sees and handles it.

    Attributes:
        chosen: The place whose checker has been picked up, if any.
        hints: The best plays of the roll, once asked for.
    """

    def __init__(self, net: TDGammon, seed: int | None = None) -> None:
        self.net, self.game = net, Game(seed)
        self.chosen: int | None = None
        self.hints: list[Any] = []

    def enabled(self, button: str) -> bool:
        game = self.game
        mine = game.turn == HUMAN and not game.points
        return {
            "Done": mine and not game.dice_left,
            "Undo": mine and bool(game.actions),
            "Hint": mine and bool(game.plays),
            "New": bool(game.points),  # a stray key must not throw a game away
        }[button]

    def press(self, button: str) -> None:
        game = self.game
        if not self.enabled(button):
            return
        self.chosen = None
        if button == "Undo":
            game.undo()
        elif button == "Hint":
            self.hints = self.net.rank(game.start, game.roll)[:3]
        else:
            self.hints = []
            game.finish_turn() if button == "Done" else game.begin()

    def click(self, at: tuple[int, int]) -> None:
        for button, (rectangle, _) in BUTTONS.items():
            if rectangle.collidepoint(at):
                return self.press(button)
        game = self.game
        place = next((p for p in range(OFF + 1) if area(HUMAN, p).collidepoint(at)), None)
        if self.chosen is not None and place in (routes := game.routes(self.chosen)):
            game.move(routes[place])
            self.chosen = None
        else:
            self.chosen = place if place != self.chosen and place in game.sources() else None
        return None

    def picture(self) -> pygame.Surface:
        game, position = self.game, self.game.position
        surface = drawing.draw_board(position)
        drawing.draw_dice(surface, game.turn, game.dice_left or game.roll * (not game.actions))
        for side, name in enumerate(("You", f"TD-Gammon, {self.net.plies}-ply")):
            drawing.write_side(surface, side, name, position.pips[side])
        if self.hints and not game.actions:
            _draw_arrows(surface, self.hints[0].play, HUMAN, GOLD)
        elif game.reply and game.turn == HUMAN and not game.actions:
            _draw_arrows(surface, game.reply, NET, SKY)
        self._draw_marks(surface)
        self._draw_panel(surface)
        return surface

    def _draw_marks(self, surface: pygame.Surface) -> None:
        """A ring on each checker that can move, or on the chosen one and where it can go."""
        own = self.game.position.mover
        counts = (*own, 15 - sum(own))
        for place in self.game.sources() if self.chosen is None else [self.chosen]:
            at = centre(HUMAN, place, counts[place] - 1, counts[place])
            pygame.draw.aacircle(surface, GOLD, at, RADIUS + 1, 3 if self.chosen is None else 6)
        for place in () if self.chosen is None else self.game.routes(self.chosen):
            at = centre(HUMAN, place, counts[place], counts[place] + 1)
            pygame.draw.aacircle(surface, INK, at, 11)
            pygame.draw.aacircle(surface, GOLD, at, 9)

    def _draw_panel(self, surface: pygame.Surface) -> None:
        game = self.game
        headline, help_text = self._status()
        write(surface, game.report, 22, GREY, topleft=(PANEL, 76))
        write(surface, str(game.reply or ""), 22, INK, topleft=(PANEL, 96))
        write(surface, headline, 34, BLUE, topleft=(PANEL, 134))
        write(surface, help_text, 22, GREY, topleft=(PANEL, 166))
        for line, (play, chances, _) in enumerate(self.hints):
            y, figures = 204 + 46 * line, f"wins {chances.win:.1%}    points {chances.equity:+.3f}"
            write(surface, str(play), 24 if len(str(play)) < 24 else 20, INK, topleft=(PANEL, y))
            write(surface, figures, 21, GREY, topleft=(PANEL, y + 20))
        write(surface, "score {} to {}".format(*game.score), 22, GREY, topleft=(PANEL, 348))
        for button, (rectangle, _) in BUTTONS.items():
            on = self.enabled(button)
            pygame.draw.rect(surface, BLUE if on else PALE, rectangle, border_radius=8)
            write(surface, button, 28, PAPER if on else GREY, center=rectangle.center)

    def _status(self) -> tuple[str, str]:
        game = self.game
        if game.points:
            winner = "Light" if game.points > 0 else "Dark"
            return (
                f"You {'win' if game.points > 0 else 'lose'}",
                f"{winner} {WINS[abs(game.points)]}.",
            )
        if game.turn == NET:
            return "Its turn", ""
        if not game.dice_left:
            return ("Turn made" if game.actions else "No legal move"), "Press Done, or space."
        doing = "Click a ringed checker." if self.chosen is None else "Click where it goes."
        return "Your {}-{}".format(*game.roll), doing


def _draw_arrows(surface: pygame.Surface, play: Play, side: int, colour: canvas.Colour) -> None:
    counts = [*play.before.mover, 15 - sum(play.before.mover)]
    with Sketch(surface, drawing.FRAME) as sketch:
        for action in play.actions:
            source, target = action // 6, destination(action // 6, action % 6 + 1)
            tail = centre(side, source, counts[source] - 1, counts[source])
            counts[source], counts[target] = counts[source] - 1, counts[target] + 1
            sketch.arrow(
                colour, [tail, centre(side, target, counts[target] - 1, counts[target])], 2.5
            )


def play(net: TDGammon, seed: int | None = None) -> list[int]:
    """Play until the window is closed. Returns the person's points, and the net's."""
    table, waited = Table(net, seed), 0.0
    net.rank(table.game.start, table.game.roll, 1)  # compiles now, and not while a click waits
    keys = {key: button for button, (_, key) in BUTTONS.items()}
    with closing(Window("tdgym: backgammon", canvas.SIZE)) as window:
        picture = table.picture()
        while window.is_open:
            changed = False
            for event in window.show(picture, FPS):
                if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                    table.click(event.pos)
                elif event.type == pygame.KEYDOWN and event.key in keys:
                    table.press(keys[event.key])
                changed |= event.type in (pygame.MOUSEBUTTONDOWN, pygame.KEYDOWN)
            if (
                table.game.turn == NET
                and not table.game.points
                and (waited := waited + 1 / FPS) > PAUSE
            ):
                table.game.answer(net)
                changed, waited = True, 0.0
            picture = table.picture() if changed else picture
    return table.game.score
