"""A hand-written model of each shipped family, at the calibre of the `standard` tier.

Each knows every param, hidden ones included, and uses the library that suits its problem, or both
where the winner depends on the size. A move that plainly cannot pay is left out, and parts that
share nothing may be solved one by one, but the library makes every choice that remains.
"""
