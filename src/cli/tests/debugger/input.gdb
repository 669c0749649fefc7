# events.c
break reads
run reads < input.txt
next
next
next
print age
next
info locals
continue
