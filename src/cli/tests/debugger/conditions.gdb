# flow.c
break 22 if sum > 1 && part != 9
run
print i
condition 1
continue
print i
delete
break 44
ignore 2 2
continue
print steps
info breakpoints
