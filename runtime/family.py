"""A family: its instances, drawn and admitted, or built from the user's own numbers."""

import secrets
from collections import Counter
from collections.abc import Callable, Mapping
from importlib.resources import files
from numbers import Integral
from os import PathLike
from pathlib import Path

from vhd.compiler.errors import DataError, SpecError, did_you_mean
from vhd.compiler.support.values import quoted
from vhd.runtime import engines
from vhd.runtime.admission import check_paths
from vhd.runtime.files import read_text
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem
from vhd.runtime.spec import Spec

MAX_DRAWS = 200
NO_GAP = "no gap"

Values = Mapping[str, object]


def random_seed() -> int:
    """Too large for a player to guess, and so to redraw the hidden params."""
    return secrets.randbits(128)


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("vhd.specs"))).glob("*.vhd"))}


def find_spec(spec: str | PathLike[str]) -> Path:
    path, known = Path(spec), shipped()
    if str(spec) in known and not path.is_file():
        return known[str(spec)]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    nearby = [path.name for path in Path().glob("*.vhd")]
    hint = did_you_mean(str(spec), [*known, *nearby], f"the shipped ones are {', '.join(known)}")
    raise DataError(f"no file or shipped family is named {str(spec)!r}; {hint}")


def load(spec: str | PathLike[str]) -> "Family":
    """The family with a shipped name, or in a `.vhd` file."""
    path = find_spec(spec)
    return Family(read_text(path), str(path))


def loads(source: str, path: str = "<spec>") -> "Family":
    """The family whose spec is the text `source`. Messages call it `path`."""
    return Family(source, path)


class Family(Spec):
    def __repr__(self) -> str:
        return f"<Family {self.name}>"

    @property
    def levels(self) -> list[str]:
        return list(self.interface["levels"])

    def sample(
        self,
        seed: int | None = None,
        level: str | None = None,
        overrides: Values | None = None,
        engine: str = "auto",
        time_limit: float = engines.TIME_LIMIT,
        dress: Callable[[Instance], Instance] | None = None,
    ) -> Instance:
        """The first draw for `seed` that is admitted, solved, and dressed if `dress` is given."""
        seed = random_seed() if seed is None else checked_seed(seed)
        given = self.checked_overrides(overrides)
        redraws: Counter[int | None] = Counter()
        for attempt in range(MAX_DRAWS):
            problem = Problem(self, given, seed, level, attempt)
            with problem.tracing:
                if line := problem.replay.admits(problem.values):
                    redraws[line] += 1
                    continue
                moves, baseline = problem.default_path()
                solution = engines.solve(problem, engine, time_limit=time_limit)
                instance = Instance(problem, solution, baseline)
                instance.check_not_beaten(baseline)
                if not instance.gap:
                    redraws[None] += 1
                    continue
                if line := problem.replay.admits(
                    problem.values, solution.value, baseline, instance.gap
                ):
                    redraws[line] += 1
                    continue
            instance.redraws = {self._cause(line): count for line, count in redraws.items()}
            instance = dress(instance) if dress else instance
            check_paths(instance, moves)
            return instance
        causes = "; ".join(
            f"{count} for {self._cause(line)}" for line, count in redraws.most_common()
        )
        error = SpecError(f"none of {MAX_DRAWS} draws was admitted: {causes}")
        error.line = redraws.most_common(1)[0][0]
        raise self.locate(error, seed)

    def solve(
        self,
        data: Values,
        engine: str = "auto",
        seed: int | None = None,
        level: str | None = None,
        overrides: Values | None = None,
        time_limit: float = engines.TIME_LIMIT,
    ) -> Instance:
        """The instance with these numbers. What they leave out is computed, or drawn by `seed`."""
        if not isinstance(data, Mapping):
            raise DataError(f"data must map sets and params to their values, not be {quoted(data)}")
        given = {**data, **self.checked_overrides(overrides)} if overrides else data
        problem = Problem(self, given, None if seed is None else checked_seed(seed), level)
        return Instance(problem, engines.solve(problem, engine, time_limit=time_limit))

    def declares(self, name: str) -> bool:
        return name in self.interface["sets"] or name in self.interface["params"]

    def checked_overrides(self, overrides: Values | None) -> Values:
        if overrides is not None and not isinstance(overrides, Mapping):
            raise DataError(f"overrides must map names to values, not be {quoted(overrides)}")
        for key in overrides or ():
            if self.interface["params"].get(key, {}).get("axes"):
                raise DataError(f"`{key}` is an array: overrides set only sizes and scalar params")
        return overrides or {}

    def _cause(self, line: int | None) -> str:
        return NO_GAP if line is None else f"line {line}: {self.source_line(line).strip()}"


def checked_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral):
        raise DataError(f"a seed is a whole number, not {quoted(seed)}")
    return int(seed)
