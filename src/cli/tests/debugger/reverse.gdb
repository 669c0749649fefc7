# flow.c
break main
run
record
break 46
continue
reverse-next
reverse-next
print steps
reverse-next
reverse-next
print product
break 21
reverse-continue
print i
reverse-continue
info locals
reverse-next
next
continue
print i
