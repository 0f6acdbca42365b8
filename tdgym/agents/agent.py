"""What all agents have in common, as users see it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdgym import checks, splitmix
from tdgym.agents import vector
from tdgym.agents.evaluation import episodes as evaluation
from tdgym.agents.evaluation.chooser import Actor, Player
from tdgym.agents.evaluation.scores import Evaluation
from tdgym.agents.learning import pacing, repetition, snapshot, watch
from tdgym.agents.learning.divergence import Guard, Scales, Switch
from tdgym.agents.learning.history import History
from tdgym.agents.learning.learner import NO_ACTION, Episode, Learner, Memory, Method
from tdgym.agents.learning.locking import LearningLock, between_bursts
from tdgym.agents.learning.schedules import Clock, Schedule
from tdgym.agents.learning.step_size import StepSize
from tdgym.agents.learning.stepper import Info, Stepper
from tdgym.agents.learning.training import Trainer
from tdgym.agents.learning.vector_loop import Lane
from tdgym.agents.policies.choices import LEARNING, PREDICTING, Policy
from tdgym.agents.policies.masks import SeenMasks
from tdgym.agents.saving import opening
from tdgym.agents.saving.archive import Archive
from tdgym.agents.saving.description import describe, difference
from tdgym.agents.values import weights as linear
from tdgym.agents.values.features import FeatureSpace
from tdgym.agents.values.weights import Linear, Values
from tdgym.agents.vector import AnyEnv
from tdgym.settings import Settled
from tdgym.wrappers import compiled as world
from tdgym.wrappers import layers


class Loop(NamedTuple):
    """Which loop `learn` takes, and why."""

    compiled: bool
    reason: str

    def __str__(self) -> str:
        return f"{'compiled' if self.compiled else 'Python'} loop: {self.reason}"


class Agent(Settled, ABC):
    """An agent that learns a value function. Use a subclass, such as `Sarsa` or `TD`.

    Args:
        env: An environment with discrete actions, whose observations are the features. Or a
            vector of such environments.
        alpha: The step size of the update equation: a number, one for each feature, a schedule such
            as `LinearDecay`, or a function of the steps so far. By default it is chosen from the
            features.
        gamma: The discount. By default a tdgym environment's own, and 0.99 on any other.
        initial_weights: One number for all the weights, or an array like `weights`.
        seed: Fixes the agent's choices, and the environment's under `learn`.
        check_divergence: Raise `DivergenceError` when the weights run away.
    """

    _method: ClassVar[Method]
    _controls: ClassVar[bool]  # whether it learns action values, and so a policy
    _unit_alpha: ClassVar[float]  # the default step size for features with x · x = 1
    _steady_steps: ClassVar[int] = 1000  # after which it falls, to average out the noise
    _usual_lam: ClassVar[float] = 0.9
    _per_feature: ClassVar[bool] = True  # whether each feature can have its own step size
    _settles_itself: ClassVar[bool] = True  # whether its weights are up to date without `_settle`

    def __init__(
        self,
        env: AnyEnv,
        alpha: Any = None,
        *,
        gamma: float | None = None,
        initial_weights: ArrayLike = 0.0,
        seed: int | None = None,
        check_divergence: bool = True,
    ) -> None:
        self._lock = LearningLock()
        self._env = vector.single(env)
        self._envs = env if isinstance(env, gym.vector.VectorEnv) else None
        self._n_actions = int(layers.discrete_actions(self._env).n)
        self._n_outputs = self._n_actions if self._controls else 1
        self._gamma = layers.discount(self._env, gamma)
        self._seed = checks.seed(seed)
        self._features = self._new_features()
        self._linear = linear.zeros(math.prod(self._weights_shape()))

        self._encoder = layers.encoder(self._env)
        shares = self._encoder.step_sizes if self._encoder else None
        self._alpha = StepSize(
            self._features, self._default_alpha(), self._default_steady(), shares, self._per_feature
        )
        scales = Scales(greatest_square=self._least_square())
        self._guard = Guard(
            scales, Switch(), self._gamma, self._features.most_active, self._trace_gain()
        )
        self._clock = Clock()
        self._random = splitmix.stream(self._seed, LEARNING)
        self._history = History(self._env)
        self._masks = SeenMasks(self._env.observation_space, self._n_actions, self._controls)

        self._stepper = self._new_stepper(Stepper, self._linear, watch.over(self._env))
        self._trainer = Trainer(self, self._stepper)
        self._player = self._new_player()
        self.check_divergence = check_divergence
        self.alpha = alpha
        self.weights = initial_weights

    # The environment loop

    def act(self, observation: Any, info: Info = None) -> int:
        """The action to take while learning. It respects `info["action_mask"]`."""
        return self._stepper.act(observation, info)

    def observe(
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Info = None
    ) -> None:
        """Learn from what `env.step` returned for the last action."""
        self._stepper.observe(observation, reward, terminated, truncated, info)

    def learn(
        self,
        steps: int | None = None,
        *,
        episodes: int | None = None,
        env: vector.Vector | None = None,
        progress: bool = False,
        callback: Callable[[Self], Any] | None = None,
        every: int | None = None,
    ) -> Self:
        """Run the environment loop, from where it last stopped. Ctrl-C keeps what has been learned.

        Args:
            steps: How many more steps to learn from.
            episodes: Or how many more episodes to finish.
            env: A vector environment to learn from, in place of the agent's own environment. Its
                last step may overshoot `steps` or `episodes`.
            progress: Show a progress bar.
            callback: Called with the agent from time to time, and at the end. If it returns
                False, learning stops.
            every: The steps or episodes between callbacks. By default a hundredth of the whole.
        """
        unit, budget, every = pacing.budget({"steps": steps, "episodes": episodes}, callback, every)
        known = self._trainer.vector_loop
        if env is not None and env is not (known and known.envs):
            if not isinstance(env, gym.vector.VectorEnv):
                raise TypeError(f"env= takes a vector environment from make_vec, not {env!r:.80}")
            if mismatch := difference(vector.single(env), describe(self._env)):
                raise ValueError(f"env= does not give the agent's features: {mismatch}")
        self._trainer.learn(budget, unit, env or self._envs, progress, callback, every)
        return self

    def repeat(
        self, runs: int, episodes: int, *, weights_after: Iterable[int] = ()
    ) -> repetition.Runs:
        """What this untrained agent would do in each of many runs. It stays as it is.

        Run k starts from its weights, and is `learn(episodes=episodes)` with its seed + k.

        Args:
            runs: How many.
            episodes: The length of each.
            weights_after: The counts of episodes after which to record the weights.
        """
        return repetition.repeat(self, runs, episodes, weights_after)

    @property
    def loop(self) -> Loop:
        """Which loop `learn` takes, and why."""
        reason = "it is a vector environment" if self._envs else world.obstacle(self._env)
        if self._stepper.consult:
            reason = f"{self._functions()[0]} is a Python function"
        if overrides(self, Agent, "act") or overrides(self, Agent, "observe"):
            reason = "the agent has its own act or observe"
        return Loop(reason is None, reason or "every layer of the environment is known")

    # Using what has been learned

    def evaluate(
        self,
        episodes: int = 100,
        seed: int | None = 0,
        *,
        env: layers.Env | None = None,
        max_steps: int | None = None,
        workers: int = 1,
        progress: bool = False,
    ) -> Evaluation:
        """Play without learning: greedily, or for a prediction agent by its policy.

        Args:
            episodes: How many to play.
            seed: Fixes them all. Different seeds share no episodes.
            env: Where to play. By default, on a copy of the agent's environment.
            max_steps: Cut episodes short here. The default is 100,000 where nothing else is
                known to end them.
            workers: The number of threads, which does not change the result.
            progress: Show a progress bar.
        """
        players = None if overrides(self, Agent, "predict") else self._new_player
        with self._lock.paused():
            return evaluation.evaluate(
                *(self._env, players, self.predict, not self._controls, episodes, seed),
                env=env,
                max_steps=max_steps,
                workers=workers,
                progress=progress,
            )

    @between_bursts
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[NDArray[np.int64], Any]:
        """Actions for an observation or a batch, as from a Stable-Baselines3 model.

        With `deterministic`, each is the first of the best; otherwise it is chosen as in training.
        """
        return self._player.actions(observation, action_masks, not deterministic), state

    @between_bursts
    def value(self, observation: Any, action_masks: Any = None) -> Any:
        """The value of an observation, or of each in a batch. In control, its best action's."""
        self._settle()
        values = self._player.best_values(observation, action_masks, self._n_outputs)
        return values if values.ndim else float(values)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to one .npz file, replacing an earlier file only once it is whole."""
        with self._lock.paused():
            opening.save(self, path)

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        env: AnyEnv | str | None = None,
        *,
        render_mode: str | None = None,
    ) -> Self:
        """Open a saved agent. On a single tdgym environment it goes on exactly as it would have.

        Args:
            path: A file that `save` wrote.
            env: Needed if the environment or a wrapper was someone else's. Pass it wrapped as in
                training, or pass its registered name to have the saved encoders put around it.
            render_mode: For the environment that this makes.

        Raises:
            LoadError: The file is damaged or foreign, or `env` gives other features.
        """
        agent: Self = opening.load(cls, path, env, render_mode)
        return agent

    @classmethod
    def restored(cls, archive: Archive, env: AnyEnv) -> Self:
        """The one in an opened file."""
        agent = cls(env, **opening.settings_in(archive, cls))
        snapshot.restore(agent, archive)
        return agent

    # Settings and state

    @property
    def env(self) -> Any:
        """The environment that `learn` steps."""
        return self._envs or self._env

    @property
    def gamma(self) -> float:
        """The discount."""
        return self._gamma

    @property
    def seed(self) -> int:
        """The seed that was given, or else the one that was drawn."""
        return self._seed

    @property
    def steps(self) -> int:
        """How many steps the agent has learned from."""
        return self._clock.steps

    @property
    def history(self) -> History:
        """The log of training episodes."""
        return self._history

    @property
    def alpha(self) -> Any:
        """The step size or its schedule. It can be set; None chooses it from the features."""
        return self._alpha.shown(self._stepper.learner.step_size_now())

    @alpha.setter
    @between_bursts
    def alpha(self, alpha: Any) -> None:
        self._alpha.set(alpha)
        if self._stepper.action != NO_ACTION:  # x · x depends on the features' shares
            self._stepper.read(self._stepper.flat_observation())
        self._guard.see_features(self._stepper.learner.x.square())
        self._rewire()

    @property
    def check_divergence(self) -> bool:
        """Whether runaway weights raise `DivergenceError`. It can be set."""
        return self._guard.switch.on

    @check_divergence.setter
    @between_bursts
    def check_divergence(self, check: bool) -> None:
        self._guard.switch.on = checks.flag("check_divergence", check)

    @property
    @between_bursts
    def weights(self) -> NDArray[np.float64]:
        """A read-only copy, of shape (actions, features) in control and (features,) in prediction.

        With a row of features for each action, it is (features,) too. Assign to this to change
        them, which also clears the traces.
        """
        self._settle()
        weights = self._linear.weights().reshape(self._weights_shape()[::-1]).T.copy()
        weights.flags.writeable = False
        return weights

    @weights.setter
    @between_bursts
    def weights(self, weights: ArrayLike) -> None:
        shape, given = self._weights_shape(), np.asarray(weights)
        if given.shape not in ((), shape[-1:], shape):
            raise ValueError(f"weights must be one number or of shape {shape}, not {given.shape}")
        if given.dtype.kind not in "biuf" or not np.isfinite(given).all():
            raise ValueError("weights must be finite numbers")
        self._assign(np.broadcast_to(given, shape).T.astype(np.float64).ravel())

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor arguments that make an agent like this one."""
        return {
            "alpha": self._alpha.setting,
            "gamma": self.gamma,
            "seed": self.seed,
            "check_divergence": self.check_divergence,
        }

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    # What subclasses decide

    @abstractmethod
    def _new_memory(self, values: Any) -> Memory:
        """What the method keeps during an episode."""

    @abstractmethod
    def _new_policy(self, values: Values, random: splitmix.Random, learning: bool) -> Policy:
        """The policy to learn from, or else the one to play by, with working space of its own."""

    def _consult_learner(self, observation: Any, steps: int) -> None:
        """Call any Python functions that the policy to learn from depends on."""

    @abstractmethod
    def _consult_player(self, policy: Any, observation: Any, explore: bool) -> None:
        """Call any Python functions that a policy to play by depends on."""

    def _new_features(self) -> FeatureSpace:
        return FeatureSpace(self._env.observation_space, self._n_outputs)

    def _least_square(self) -> float:
        """What x · x is assumed to reach, until it has been seen higher."""
        return self._encoder.least_square if self._encoder else 1.0

    def _weights_shape(self) -> tuple[int, ...]:
        size = self._features.size
        return (self._n_actions, size) if self._controls and not self._features.shared else (size,)

    def _new_values(self, linear: Linear) -> Values:
        """The value function over some weights, with working space of its own."""
        return linear

    def _assign(self, weights: NDArray[np.float64]) -> None:
        self._linear.assign(weights)
        for lane in self._trainer.vector_loop.lanes if self._trainer.vector_loop else ():
            lane.forget()
        self._clock.underrated |= bool(weights.min() < 0)
        self._guard.scales.given_weight = np.abs(weights).max()

    def _settle(self) -> None:
        """Bring the weights up to date before they are read."""

    def _default_alpha(self) -> float:
        return self._unit_alpha

    def _default_steady(self) -> int:
        return (self._encoder and self._encoder.steady_steps) or self._steady_steps

    def _trace_gain(self) -> float:
        """How many times x a trace can grow to."""
        return 1.0

    def _default_lam(self) -> float:
        return self._usual_lam

    def _advice(self) -> str:
        """The likely cause of divergence, and the cure."""
        alpha = self._stepper.learner.step_size_now()
        return f"The step size ({alpha:.3g}) is probably too large: lower alpha, or leave it out."

    # Putting the parts together

    def _new_stepper(self, kind: type[Stepper], linear: Linear, watching: watch.Watch) -> Stepper:
        values = self._new_values(linear)
        learner = Learner(
            method=self._method,
            memory=self._new_memory(values),
            policy=self._new_policy(values, self._random, learning=True),
            x=self._features.blank(),
            x_next=self._features.blank(),
            alpha=Schedule(self._alpha.dial.curve, self._clock),
            normalising=self._alpha.normalising,
            guard=self._guard,
            clock=self._clock,
            episode=Episode(action=NO_ACTION),
        )
        return kind(self._env, learner, watching, self._history, self._masks, self._advice)

    def _new_lane(self) -> Stepper:
        """What learns from one environment of a vector."""
        return self._new_stepper(Lane, self._linear.lane(), watch.Watch())

    def _new_player(self, random: splitmix.Random | None = None) -> Player:
        values, stepper = self._new_values(self._linear), self._stepper
        policy = self._new_policy(values, random or splitmix.stream(self.seed, PREDICTING), False)
        actor = Actor(values, policy, self._features.blank())
        player = Player(actor, stepper.inputs, stepper.first_action, self._masks)
        player.consult = self._consult_player if stepper.consult else None
        return player

    @between_bursts
    def _renew_policies(self) -> None:
        """Take up a newly given policy, from the next choice on."""
        learner = self._stepper.learner
        policy = self._new_policy(self._new_values(self._linear), self._random, learning=True)
        policy.legal[:] = learner.policy.legal
        self._stepper.replace(learner._replace(policy=policy))
        self._trainer.vector_loop = None
        self._player = self._new_player(self._player.actor.policy.random)
        self._rewire()

    def _rewire(self) -> None:
        """Take note that a setting may have become a Python function, or ceased to be one."""
        functions = self._functions()
        self._stepper.consult = self._consult if functions else None
        self._player.consult = self._consult_player if functions else None

    def _functions(self) -> list[str]:
        return [name for name, setting in self.settings.items() if callable(setting)]

    def _consult(self, observation: Any, observing: bool) -> None:
        """Call those functions, ahead of a choice for `observation` (None after termination)."""
        if observing:
            self._alpha.dial.consult(self.steps)
        if observation is not None:
            self._consult_learner(observation, self.steps + observing)


def overrides(agent: Any, base: type, name: str) -> bool:
    """Whether an agent has a method of its own in place of its base class's."""
    return name in vars(agent) or getattr(type(agent), name) is not getattr(base, name)
