"""Small families, each built to bring out one thing."""

from tests.helpers import spec

DOORS = """
    family doors
    set Door = 8
    visible param fee: real = 0
    hidden param prize[Door]: real = round(lognormal(2, 1.2), 2)
    {more}
    visible total won
    maximize won
    turns {turns}
    admit gap >= 1
    probe peek(d: Door):
        cost fee
        {probe}
    play:
        action open(d: Door):
            won += prize[d]
        default open(d = {default})
"""


def doors(more="", turns=10, probe="reveal prize[d]", default="first(Door)"):
    return spec(DOORS.format(more=more, turns=turns, probe=probe, default=default))


def trap():
    """The steps must sum to 5 or more, so a first step of 0 is a dead end."""
    return spec("""
        family trap
        ordered set Stage = 3
        visible param toll[Stage]: int = [5, 1, 2]
        visible state far: int = 0
        visible total paid
        minimize paid
        turns 6
        probe look():
            cost 0.5
            reveal far
        play:
            for t in Stage:
                action walk(n: int in 0..2):
                    far += n
                    paid += toll[t] * n
                default walk(n = 2)
            require far >= 5 "too short"
    """)


def loiter():
    """`wait` passes time and changes nothing."""
    return spec("""
        family loiter
        set Job = 3
        visible state done[Job]: bool = false
        visible total pay
        maximize pay
        turns 12
        play:
            repeat 10:
                action wait():
                    "Let time pass."
                or action work(j: Job, effort: int in 0..3):
                    require not done[j] "done"
                    done[j] = true
                    pay += effort
                    if all(done):
                        stop
                or action leave():
                    stop
                default work(j = argmin(done[k] for k in Job), effort = 1)
    """)


def split(kind, rule, default):
    return spec(f"""
        family split
        set Part = 30
        hidden param gain[Part]: real = round(uniform(1, 9), 1)
        visible total got
        maximize got
        turns 2
        play:
            action share(x[Part]: {kind} in 0..20):
                require {rule} "over"
                got += sum(gain[p] * x[p] for p in Part)
            default share(x = [{default} for p in Part])
    """)
