# flow.c
break 42
run
set var steps = 1
set var total = 0
print product *= 2
print steps++
print --steps
set $limit = 3
print $limit + $
print $$2
print $1
set var history[1] = 9
print history
continue
