# events.c
break 29
break 31
break 34
run forks
next
continue
print status
print shared
continue
