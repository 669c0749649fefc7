# flow.c
break 22
run
continue
info locals
info args
up
print steps
bt full 1
