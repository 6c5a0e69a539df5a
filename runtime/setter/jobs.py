"""Which skins to ask for: each has a family, a domain and perhaps a passage."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import cycle

from attrs import frozen

from vhd.compiler.errors import DataError
from vhd.runtime.family import Family
from vhd.runtime.presentation import to_json
from vhd.runtime.setter.corpus import DOMAINS, Passage


@frozen
class Job:
    id: str
    family: Family
    domain: str
    passage: Passage | None

    def request(self) -> str:
        """What follows the compiled prompt. As JSON strings, neither part can pass for more."""
        lines = [f"Domain: {to_json(self.domain)}"]
        if self.passage:
            lines.append(f"Passage: {to_json(self.passage.text)}")
        return "\n".join(lines)


def plan_jobs(families: Sequence[Family], count: int, passages: Sequence[Passage]) -> list[Job]:
    """Domains take turns, and a passage is used again only once its domain has no other left.

    A larger `count` adds jobs and changes none.
    """
    for name, times in Counter(family.name.casefold() for family in families).items():
        if times > 1:
            raise DataError(f"the family {name} is given twice: rename or drop one")
    by_domain: dict[str, list[Passage]] = {}
    for passage in passages:
        by_domain.setdefault(passage.domain, []).append(passage)
    supplies = {domain: cycle(listed) for domain, listed in by_domain.items()}
    domains = [domain for domain in by_domain if domain]
    if not domains or "" in by_domain:
        domains += [domain for domain in DOMAINS if domain not in by_domain]
    jobs, seen = [], Counter[str]()
    for number in range(count):
        for k, family in enumerate(families):
            domain = domains[(number + k * len(domains) // len(families)) % len(domains)]
            supply = supplies.get(domain) or supplies.get("")
            given = next(supply) if supply else None
            slug = "-".join(re.findall(r"[a-z0-9]+", domain.lower()))[:40]
            digest = given.credit["sha256"][:6] if given else ""
            stem = "-".join(filter(None, (family.name, slug, digest)))
            seen[stem] += 1
            jobs.append(Job(stem + f"_{seen[stem]}" * (seen[stem] > 1), family, domain, given))
    return jobs
