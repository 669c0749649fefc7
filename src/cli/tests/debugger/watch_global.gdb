# flow.c
break main
run
watch total
watch history[2]
continue
continue
info watchpoints
delete
continue
