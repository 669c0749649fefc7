# flow.c
break main
run
next
next
next
next
next
n
n
n
n
n
n
n
n
n
print word
continue
