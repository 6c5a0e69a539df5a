"""How a run of the setter went, and how varied its domains are."""

from collections import Counter
from collections.abc import Sequence

from attrs import frozen

from vhd.runtime.setter.jobs import Job
from vhd.runtime.setter.workshop import Workshop
from vhd.runtime.skins.variety import entropy


@frozen
class Tally:
    asked: int
    answered: int
    admitted: int
    first_try: int
    attempts: int
    tokens: int  # of every reply, admitted or not
    longest: int  # the tokens of the longest admitted reply
    estimated: bool  # whether any reply's tokens were not counted by a server
    domains: int
    entropy: float  # of the admitted skins, over the domains asked for


def tally(workshop: Workshop, jobs: Sequence[Job]) -> Tally:
    histories = [history for job in jobs if (history := workshop.history(job))]
    attempts = [attempt for history in histories for attempt in history]
    admitted = [workshop.admitted[job.id] for job in jobs if job.id in workshop.admitted]
    domains = Counter(skin.domain for skin in admitted)
    return Tally(
        asked=len(jobs),
        answered=len(histories),
        admitted=len(admitted),
        first_try=sum(not history[0].faults for history in histories),
        attempts=len(attempts),
        tokens=sum(attempt.tokens for attempt in attempts),
        longest=max((each.tokens for each in attempts if not each.faults), default=0),
        estimated=not all(attempt.counted for attempt in attempts),
        domains=len(domains),
        entropy=entropy(domains, len({job.domain for job in jobs})),
    )
