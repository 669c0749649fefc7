# flow.c
break factorial if n == 1
run
bt
bt 2
bt -2
frame 2
print n
up
print n
down 2
info args
finish
finish
next
next
print factorial::n
print main::steps
