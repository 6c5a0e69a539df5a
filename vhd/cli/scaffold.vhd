family scaffold
    "Do one job a day, or rest. Your hours must last to the final day."

# Sets give an instance its size. A level names other sizes: --level large.
set Job = 4 "jobs on offer every day"
ordered set Day = 5 "working days"
level large: Job = 8, Day = 10

# Params are drawn once for each instance. The player must find out the hidden ones.
visible param effort[Job]: int = randint(2, 6) "hours that a job takes"
visible param hours: int = 3 * len(Day) "hours for all days together"
hidden param pay[j in Job, Day]: int = effort[j] * randint(1, 9) "earned for a job on a day"

# State lasts from one decision to the next. A total only adds up.
visible state left: int = hours "hours not yet worked"
visible total earned "pay so far"

maximize earned
turns len(Day) + len(Job) + 2
admit gap >= 10  # redraw unless the optimum beats the default policy by this much

probe ask(j: Job):
    "Learn what one job pays on every day."
    reveal pay[j, :]

play:
    for t in Day:
        action work(j: Job):
            "Do a job today."
            require effort[j] <= left "only {left} hours are left"
            left -= effort[j]
            earned += pay[j, t]
        or action rest():
            "Save your hours for another day."
        # The default policy scores 0, and the optimum 1.
        default work(j = argmax(effort[k] for k in Job if effort[k] <= left)) if min(effort) <= left
        default rest()
