# data.c
break 45
run
print table
print table[1]
print sizeof table
info args
