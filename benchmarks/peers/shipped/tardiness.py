"""Total weighted tardiness on one machine, in batches that must run in order."""

from ..solvers import Data
from ..standard import tardiness


def with_didppy(data: Data) -> float:
    """A batch starts at a known hour, so each is the example's problem with earlier due dates."""
    penalty, start = 0.0, 0
    for batch in sorted(set(data["batch"])):
        jobs = [j for j in range(data["Job"]) if data["batch"][j] == batch]
        hours, weight = ([data[name][j] for j in jobs] for name in ("hours", "weight"))
        due = [data["due"][j] - start for j in jobs]
        penalty += tardiness.with_didppy(
            {"Job": len(jobs), "hours": hours, "weight": weight, "due": due}
        )
        start += sum(hours)
    return penalty
