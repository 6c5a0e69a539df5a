family diagnosis
    "Overhaul machines one after another, and find their faulty parts by cheap tests of groups"
    "and costly strip-downs. A new part has a price, but shipping a faulty one costs far more."

set Machine = 3 "machines, in the order that they reach the bench"
set Part = 6 "the parts of every machine"
level small: Machine = 2, Part = 3
level large: Machine = 4, Part = 10
level long: Machine = 12, Part = 6

visible param tests: int = len(Machine) * len(Part) // 3 "group tests allowed in all"
visible param rig: real = round(uniform(0.5, 1.5), 2) "charged for each group test"
visible param labour[Part]: real = round(uniform(2, 5), 1) "charged for stripping down one part"
visible param price[Part]: int = randint(20, 50) "charged for a new part"
visible param claim[p in Part]: int = round(price[p] * uniform(3, 5))
    "charged if a machine ships with that part faulty"
visible param risk[Machine, Part]: real = round(uniform(0.05, 0.45), 2)
    "chance that a part is faulty"
hidden param faulty[m in Machine, p in Part]: bool = bernoulli(risk[m, p])
    "whether a part arrives faulty"

visible state renewed[Part]: bool = false "whether it has been replaced in the machine on the bench"
visible total parts "spent on new parts"
hidden total claims "claims for faulty parts that were shipped"

minimize parts + claims
turns len(Machine) * (2 * len(Part) + 1) + 2
admit gap >= 20

probe test(m: Machine, group[Part]: bool):
    "Learn whether any of a group of one machine's parts arrived faulty, but not which."
    cost rig
    limit tests
    let failed = any(faulty[m, p] for p in Part if group[p])
    reveal failed

probe strip(m: Machine, p: Part):
    "Learn whether one part of one machine arrived faulty."
    cost labour[p]
    reveal faulty[m, p]

play:
    for m in Machine:
        repeat len(Part) + 1:
            # The default never tests, and replaces a part if its expected claim exceeds its price.
            let saving[k in Part] = 0 if renewed[k] else risk[m, k] * claim[k] - price[k]
            action replace(p: Part):
                "Put a new part in the machine on the bench."
                require not renewed[p] "that part is new already"
                renewed[p] = true
                parts += price[p]
            or action ship():
                "Ship the machine on the bench as it is, and move on to the next."
                break
            default replace(p = argmax(saving[k] for k in Part)) if max(saving) > 0
            default ship()
        for k in Part:
            claims += claim[k] * (faulty[m, k] and not renewed[k])
            renewed[k] = false
