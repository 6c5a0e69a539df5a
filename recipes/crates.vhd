family crates
    "Three crates are closed. Look into some, and take one."

set Crate = {red, green, blue}

hidden param worth[Crate]: int = randint(1, 9) "what is inside"

visible total gain "the worth taken"

maximize gain
turns 4

probe peek(crate: Crate):
    "See one crate's worth."
    reveal worth[crate]

play:
    action take(crate: Crate):
        "Take a crate, which ends the episode."
        gain += worth[crate]
    default take(crate = red)
