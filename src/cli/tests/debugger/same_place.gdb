# flow.c
break square
tbreak square
break square
ignore 3 1
run
info breakpoints
continue
info breakpoints
