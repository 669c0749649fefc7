# flow.c
tbreak factorial
run
next
next
print n
next
bt
