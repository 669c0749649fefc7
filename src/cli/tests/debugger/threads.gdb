# events.c
break work
run threads
next
print amount
bt 1
watch shared
continue
delete
break 24
continue
print shared
continue
