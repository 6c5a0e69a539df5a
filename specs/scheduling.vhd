family scheduling
    "In each shift, run every job once, one at a time on one machine. A job costs its weight for"
    "each hour of the shift that passes until it is finished. You may examine {checks} runs."

set Job = 6 "jobs that recur in every shift"
ordered set Shift = 2 "shifts"
level small: Job = 4, Shift = 2
level large: Job = 12, Shift = 2
level long: Job = 8, Shift = 8

visible param checks: int = 2 * len(Job) * len(Shift) // 3 "examinations allowed in all"
visible param weight[Shift, Job]: int = randint(3, 9) "charged per hour until the job is finished"
visible param estimate[Shift, Job]: int = randint(3, 9) "expected running time"
visible param doubt[Shift, Job]: real = round(uniform(0.3, 1.1), 1)
    "how far to distrust the estimate: the standard deviation of the log of its error"
hidden param hours[s in Shift, j in Job]: int = max(
    1, min(40, round(estimate[s, j] * lognormal(0, doubt[s, j])))
) "true running time"

visible state done[Job]: bool = false "whether it has run in this shift"
visible state clock: int = 0 "hours gone in this shift"
visible total cost "weighted completion time"

minimize cost
turns len(Shift) * len(Job) + checks + 2 + len(Shift) // 2
admit gap >= 20

probe examine(s: Shift, j: Job):
    "Learn one job's true running time in one shift."
    limit checks
    reveal hours[s, j]

play:
    for s in Shift:
        clock = 0
        for k in Job:
            done[k] = false
        repeat len(Job):
            action run(j: Job):
                "Run a job to its end."
                require not done[j] "that job has already run in this shift"
                done[j] = true
                clock += hours[s, j]
                cost += weight[s, j] * clock
            # Smith's rule, which would be optimal if the estimates were right.
            default run(j = argmax(weight[s, k] / estimate[s, k] for k in Job if not done[k]))
