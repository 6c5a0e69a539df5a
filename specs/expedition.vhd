family expedition
    "Walk across a grid, from its western edge to any square on its eastern edge, for the least"
    "effort. The chart is old and often wrong, and you can scout only the ground near you."

set Way = {north, east, south, west} "directions; north lowers the row, and east raises the column"
set Ground = {meadow, scrub, bog} "kinds of ground"
ordered set Row = 5 "rows of the grid"
ordered set Column = 12 "columns of the grid"
level small: Row = 4, Column = 6
level large: Row = 7, Column = 20
level long: Row = 5, Column = 50

visible param steps: int = 2 * len(Column) "most steps that you can take"
visible param scouts: int = len(Column) // 2 "times that you may scout"
visible param sight: int = 3 "how many rows and columns away a scout sees"
visible param effort[Ground]: int = [1, 4, 12] "spent on entering a square"
visible param share[Ground]: real = [0.45, 0.25, 0.3] "how common each kind of ground is"
visible param chart[Row, Column]: Ground = choice(Ground, share) "the ground according to the chart"
hidden param ground[r in Row, c in Column]: Ground = (
    chart[r, c] if bernoulli(0.6) else choice(Ground, share)
) "the ground as it is"

visible state row: Row = (len(Row) + 1) // 2 "your row"
visible state column: Column = 1 "your column"
visible state steps_left: int = steps "steps that you can still take"
visible total spent "effort so far"

minimize spent
turns steps + scouts + 2
admit gap >= 3

probe scout():
    "See the true ground within {sight} rows and columns of where you stand."
    limit scouts
    reveal ground[r, c] for r in Row for c in Column if max(abs(r - row), abs(c - column)) <= sight

play:
    repeat steps:
        # The default sidesteps when the chart shows a much easier way into the next column.
        let ahead[r in Row] = effort[chart[r, column + 1]] + effort[chart[r, column]] * (r != row)
        let aim = argmin(ahead[r] + 4 * (r != row) for r in Row if abs(r - row) <= 1)
        action walk(way: Way):
            "Step to the next square. Reaching the last column ends the episode."
            let r = row + (way == south) - (way == north)
            let c = column + (way == east) - (way == west)
            require 1 <= r <= len(Row) and c >= 1 "that leads off the grid"
            require len(Column) - c < steps_left "the eastern edge would be out of reach"
            row = r
            column = c
            steps_left -= 1
            spent += effort[ground[row, column]]
            if column == len(Column):
                stop
        default walk(way = east) if aim == row or steps_left <= len(Column) - column
        default walk(way = north if aim < row else south)
