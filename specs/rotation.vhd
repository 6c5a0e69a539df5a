family rotation
    "Plant every field each year. Rich soil yields more, and the crops that pay best drain it."
    "The lease obliges you to hand back each field with soil of at least {covenant}."

set Crop = {wheat, potato, beans, clover} "what can be planted"
set Field = 3 "fields"
ordered set Year = 6 "years of the lease"
level small: Field = 2, Year = 3
level large: Field = 4, Year = 10
level long: Year = 60

visible param richest: int = 5 "most that soil can be; it never falls below 0"
visible param covenant: int = 2 "least soil that a field may be handed back with"
visible param refund: real = round(uniform(5, 15), 1) "paid at the end per unit of soil"
visible param glut: real = 0.2 "share of a crop's price lost for each further field that grows it"
visible param feeds[Crop]: int = [-1, -2, 1, 2] "added to a field's soil after the harvest"
visible param usual[Crop]: real = [14, 18, 6, 2] "a crop's price in an ordinary year"
visible param fresh[Field]: int = randint(covenant, richest) "soil at the start"
visible param forecast[c in Crop, Year]: real = round(usual[c] * uniform(0.7, 1.3), 1)
    "expected price, which is often wide of the mark"
hidden param price[c in Crop, y in Year]: real = round(forecast[c, y] * uniform(0.3, 1.7), 1)
    "earned per unit harvested"
hidden param suits[Field, Crop]: real = round(uniform(0.4, 1.6), 1)
    "how well a crop does in a field, where 1 is usual"

visible state soil[f in Field]: int = fresh[f] "how rich a field is"
visible total income "earned from harvests"

maximize income + refund * sum(soil)
turns len(Year) + len(Field) + len(Crop) + 2 + len(Year) // 10
admit gap >= 20

probe outlook(c: Crop):
    "Learn one crop's true price in every year."
    reveal price[c, :]

probe assay(f: Field):
    "Learn how well each crop does in one field."
    reveal suits[f, :]

play:
    for y in Year:
        # The default weighs this year's forecast against what the soil may earn in later years.
        let left[f in Field, c in Crop] = min(richest, soil[f] + feeds[c])
        let merit[f in Field, c in Crop] = (
            (1 + soil[f]) * forecast[c, y] + left[f, c] * (refund + 14 * min(2, len(Year) - y))
        )
        action plant(crop[Field]: Crop):
            "Plant, harvest and sell this year's crops. A field yields (1 + soil) * suits units."
            for f in Field:
                let rivals = sum(crop[g] == crop[f] for g in Field) - 1
                let paid = price[crop[f], y] * (1 - glut * rivals)
                income += (1 + soil[f]) * suits[f, crop[f]] * paid
                soil[f] = max(0, min(richest, soil[f] + feeds[crop[f]]))
        default plant(
            crop = [argmax(merit[f, c] for c in Crop if left[f, c] >= covenant) for f in Field]
        )
    require min(soil) >= covenant "every field must be handed back with soil of {covenant} or more"
