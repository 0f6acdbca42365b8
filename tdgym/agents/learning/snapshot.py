"""All that an `Agent` needs to go on from where it stands, in an archive."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdgym.agents.learning.learner import NO_ACTION
from tdgym.agents.learning.stepper import Stepper
from tdgym.agents.saving import description
from tdgym.agents.saving.archive import Archive

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent


def write(agent: Agent, archive: Archive) -> None:
    stepper, steps, weights = agent._stepper, agent.steps, agent.weights
    learner, episode = stepper.learner, stepper.learner.episode
    if not np.isfinite(weights).all():
        raise ValueError("the weights have overflowed, so there is nothing worth saving")
    seeded = agent._trainer.env_seeded
    archive.about["position"] = description.position(stepper.env) if seeded else None
    archive.arrays |= {"weights": weights, "steps": steps}
    archive.put("optimism", paid=learner.clock.paid, underrated=learner.clock.underrated)
    archive.put("random", learning=learner.policy.random.state.copy())
    archive.put("random", predicting=agent._player.actor.policy.random.state)
    archive.put(
        "episode",
        total=episode.total,
        length=episode.length,
        whole=episode.whole,
        action=episode.action,
        rho=episode.rho,
        acted=stepper.acted,
        in_step=stepper.can_continue(),
        observation=stepper.flat_observation(),
    )
    for part in (learner.memory, learner.guard, stepper.history, stepper.masks):
        part.save(archive)
    if agent.steps != steps:
        raise RuntimeError("another thread called observe during save: save between its steps")


def restore(agent: Agent, archive: Archive) -> None:
    """Bring a new agent, and its environment if that is free, to where the saved one stood."""
    stepper = agent._stepper
    _restore_learning(agent, archive)
    observation = _restore_episode(stepper, archive)
    in_place = agent._trainer.env_seeded = _restore_position(stepper, archive)
    stepper.catch_up(observation)
    stepper.acted = archive.number("episode.acted", bool) and stepper.action != NO_ACTION
    if not (archive.number("episode.in_step", bool) and in_place):
        stepper.mark = None


def _restore_learning(agent: Agent, archive: Archive) -> None:
    stepper, clock, shape = agent._stepper, agent._clock, agent.weights.shape
    # The steps come first, so that the weights count as up to date.
    clock.steps = archive.number("steps", int, low=0, high=2**62)
    agent.weights = archive.array("weights", np.float64, shape)
    stepper.replace(stepper.learner._replace(memory=stepper.learner.memory.loaded(archive)))
    for part in (stepper.learner.guard, stepper.history, stepper.masks):
        part.load(archive)
    clock.episodes = len(stepper.history)
    clock.paid = archive.number("optimism.paid", bool)
    clock.underrated = archive.number("optimism.underrated", bool)
    stepper.learner.policy.random.state[:] = archive.array("random.learning", np.uint64, (1,))
    agent._player.actor.policy.random.state[:] = archive.array("random.predicting", np.uint64, (1,))


def _restore_episode(stepper: Stepper, archive: Archive) -> NDArray[Any]:
    """Returns its last observation."""
    learner, episode = stepper.learner, stepper.learner.episode
    episode.total = archive.number("episode.total", float)
    episode.length = archive.number("episode.length", int, low=0, high=learner.clock.steps)
    episode.whole = archive.number("episode.whole", bool)
    episode.rho = archive.number("episode.rho", float, low=0)
    episode.action = archive.number("episode.action", int, NO_ACTION, len(learner.policy.legal) - 1)
    flat = archive.array("episode.observation", stepper.inputs.dtype, (stepper.inputs.size,))
    if episode.action != NO_ACTION and not stepper.read(flat):
        raise stepper.inputs.reject(flat)
    return flat


def _restore_position(stepper: Stepper, archive: Archive) -> bool:
    """Says whether the environment now stands where it stood. One that is in use is not moved."""
    env, position = stepper.env, archive.about["position"]
    if not position or description.describe(env) != archive.about["env"]:
        return False
    if getattr(env.unwrapped, "ticks", None) == 0:
        description.put_back(env, position)
    return bool(description.position(env) == position)
