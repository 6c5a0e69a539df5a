"""A solved problem, and the score that it gives to an objective."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vhd.compiler.errors import DataError, OptimumBeaten
from vhd.compiler.support.numbers import Value, at_most, equal
from vhd.runtime.engines import Solution
from vhd.runtime.presentation import Presentation
from vhd.runtime.problem import Problem, Step

if TYPE_CHECKING:
    from vhd.runtime.episode import Episode
    from vhd.runtime.skins.layout import Layout
    from vhd.runtime.skins.skin import Skin

# With real arguments a player may lean on the tolerance of each bound, and an optimum next to a
# strict comparison is proved to within 1e-4 of the gap.
REAL_PLAY_ALLOWANCE = 1e-3


class Instance:
    def __init__(self, problem: Problem, solution: Solution, baseline: Value = ...) -> None:
        """A baseline that is left out is worked out when it is first needed."""
        self.problem, self.moves = problem, solution.moves
        self.family = problem.spec.name
        self.seed = problem.seed
        self.id: str | None = None  # in a dataset
        self.optimum: Value = solution.value
        if baseline is not ...:
            self.baseline = baseline
        self.engine = solution.engine
        self.redraws: dict[str, int] = {}  # by cause, before this draw was admitted
        self.skin: Skin | None = None
        self.layout: Layout | None = None  # None with the spec's own tools

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "presentation"}

    def __repr__(self) -> str:
        return f"<Instance of {self.family}: optimum {self.optimum}, baseline {self.baseline}>"

    @cached_property
    def baseline(self) -> Value:
        """The default policy's objective, or None if that policy fails."""
        if (baseline := self.problem.baseline()) is not None:
            self._check_lead(baseline, gap=0)
        return baseline

    @cached_property
    def data(self) -> dict[str, Value]:
        return self.problem.data()

    @cached_property
    def plan(self) -> list[Step]:
        return [self.problem.step_of(move) for move in self.moves]

    @cached_property
    def default_plan(self) -> list[Step]:
        return [self.problem.step_of(move) for move in self.problem.default_path()[0]]

    @property
    def gap(self) -> Value:
        """How much better the optimum is than the baseline, whatever the sense."""
        if self.baseline is None:
            return None
        # With real arguments the default may lead by a hair, and that must not turn scores round.
        ahead = self.problem.spec.sense * (self.optimum - self.baseline)
        return 0 if ahead < 0 or equal(self.optimum, self.baseline) else ahead

    @cached_property
    def presentation(self) -> Presentation:
        if self.layout is None:
            return Presentation(self.problem)
        from vhd.runtime.skins.dressed import Dressed

        return Dressed(self.problem, self.skin.content if self.skin else None, self.layout)

    @property
    def domain(self) -> str | None:
        return self.skin.domain if self.skin else None

    @property
    def plain(self) -> "Instance":
        """The same instance, with the spec's own tools and names."""
        return self._wearing(None, None) if self.layout else self

    def dressed(self, skin: "Skin | None" = None, layout: "Layout | None" = None) -> "Instance":
        """The same instance in a skin's words or the spec's, and by default its seed's layout."""
        from vhd.runtime.skins.layout import Layout

        if skin and skin.family != self.family:
            raise DataError(f"the skin {skin.id} is for {skin.family}, not for {self.family}")
        return self._wearing(skin, layout or Layout.drawn(self.seed or 0, self.problem))

    def _wearing(self, skin: "Skin | None", layout: "Layout | None") -> "Instance":
        instance = copy(self)
        instance.skin, instance.layout = skin, layout
        return instance

    def play(self, form: str = "agentic") -> "Episode":
        if self.layout:
            from vhd.runtime.skins.episode import DressedEpisode

            return DressedEpisode(self, form)
        from vhd.runtime.episode import Episode

        return Episode(self, form)

    def score(self, objective: Value) -> float:
        """The unclipped score. With no gap to scale by, the optimum scores 1 and all else 0."""
        self.check_not_beaten(objective)
        if equal(objective, self.optimum):
            return 1.0
        if not self.gap:
            return float(at_most(0, self.problem.spec.sense * (objective - self.optimum)))
        if equal(objective, self.baseline):
            return 0.0
        return float((objective - self.baseline) / (self.optimum - self.baseline))

    def check_not_beaten(self, objective: Value) -> None:
        self._check_lead(objective, self.gap or 0)

    def _check_lead(self, objective: Value, gap: Value) -> None:
        problem = self.problem
        lead = problem.spec.sense * (objective - self.optimum)
        if lead <= 0 or equal(objective, self.optimum):
            return
        actions = problem.spec.interface["actions"]
        has_reals = any(
            a["type"] == "real" for t in actions for a in problem.arguments_of(t).values()
        )
        scale = max(1, gap, 1e-2 * abs(self.optimum))
        if not has_reals or lead > REAL_PLAY_ALLOWANCE * scale:
            raise OptimumBeaten(
                f"{problem.spec.path}: a plan gives {objective}, which beats the optimum "
                f"{self.optimum} from the {self.engine} engine; do not train on this instance"
            )
