# flow.c
set can-use-hw-watchpoints 0
break main
run
record
break 46
continue
watch history[1]
reverse-continue
print i
print sum
delete
break square
reverse-continue
reverse-finish
print sum
