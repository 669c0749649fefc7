# flow.c
break 19
run
watch sum if sum > 1
continue
continue
continue
info watchpoints
next
