import pygame

import tdgym
from tdgym.cli import main
from tdgym.envs.backgammon import legal_plays
from tdgym.envs.drawing.backgammon import area
from tdgym.envs.drawing.window import Window
from tdgym.experiments.play import backgammon
from tdgym.experiments.play.tetris import Table


def test_the_keys_steer_inside_the_walls():
    table = Table(seed=0, height=10)
    for key in [pygame.K_RIGHT] * 12 + [pygame.K_UP, pygame.K_z, pygame.K_z] + [pygame.K_LEFT] * 12:
        table.press(key)
        assert table.env.action_masks()[table.action]
    table.press(pygame.K_SPACE)
    assert table.env.colours()[:, 0].any()


def test_a_game_by_hints_and_a_lost_one(monkeypatch, capsys):
    keys = [pygame.K_h, pygame.K_SPACE] * 20 + [pygame.K_DOWN] * 30 + [pygame.K_n, pygame.K_ESCAPE]

    def show(window, picture, fps, show=Window.show):
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.event.Event(kind, key=keys[0]))
        keys.pop(0)
        return show(window, picture, 0)

    monkeypatch.setattr(Window, "show", show)
    assert main(["play", "tetris", "--seed", "0", "--height", "10"]) == 0
    first, second = capsys.readouterr().out.removeprefix("Lines:").split(",")
    assert (int(first) >= 5, int(second)) == (True, 0)


def test_a_game_of_backgammon_by_clicks():
    net = tdgym.pretrained("td-gammon-0")
    table = backgammon.Table(net, seed=0)
    game = table.game

    def press(button):
        table.click(backgammon.BUTTONS[button][0].center)

    def move():
        source = max(game.sources())
        table.click(area(0, source).center)
        table.picture()
        table.click(area(0, min(game.routes(source))).center)

    while not game.points:
        if game.turn == backgammon.NET:
            game.answer(net)
            continue
        start, afters = game.start, {play.after for play in legal_plays(game.start, game.roll)}
        press("Hint")
        assert len(table.hints) == min(3, len(afters))
        table.picture()
        while game.dice_left:
            press("Done"), press("New")  # neither is allowed yet
            before = game.position
            move()
            if not game.points:
                press("Undo")
                assert game.position == before
                move()
        assert game.position in (afters or {start})
        press("Done")
    assert sum(game.score) == abs(game.points)
    table.picture()
    press("New")
    assert (game.points, game.position.pips) == (0, (167, 167))
