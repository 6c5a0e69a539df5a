family tardiness
    "Run jobs one at a time on one machine. A late job costs its weight per hour late."
    "You may examine only {checks} of them."

set Job = 8 "jobs"
level small: Job = 5
level large: Job = 14
level long: Job = 40, batch_size = 8

visible param checks: int = 2 * len(Job) // 3 "jobs that you may examine"
visible param estimate[Job]: int = randint(2, 8) "expected running time, which is often wrong"
hidden param hours[j in Job]: int = max(1, round(estimate[j] * uniform(0.3, 1.7)))
    "true running time"
hidden param weight[Job]: int = randint(1, 9) "charged per hour late"
visible param due[Job]: int = randint(2, 3 * len(Job)) "hour by which the job is due"
visible param batch_size: int = len(Job) "about how many jobs make a batch"
visible param batch[j in Job]: int = 1 + sum(due[k] < due[j] for k in Job) // batch_size
    "a job may run only when all earlier batches are finished"

visible state done[Job]: bool = false "whether it has run"
visible state clock: int = 0 "hours gone"
hidden total penalty "weighted tardiness"

minimize penalty
turns len(Job) + checks + 2 + len(Job) // 10
admit gap >= 10

probe examine(j: Job):
    "Learn one job's true running time and its weight."
    limit checks
    reveal hours[j]
    reveal weight[j]

play:
    repeat len(Job):
        let open_batch = min(batch[k] for k in Job if not done[k])
        # The default follows the modified due date rule, on the estimates.
        let urgency[k in Job] = max(due[k], clock + estimate[k])
        action run(j: Job):
            "Run a job to its end."
            require not done[j] "that job has run already"
            require batch[j] == open_batch "batch {open_batch} must be finished first"
            done[j] = true
            clock += hours[j]
            penalty += weight[j] * max(0, clock - due[j])
        default run(j = argmin(urgency[k] for k in Job if not done[k] and batch[k] == open_batch))
