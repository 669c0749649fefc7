# events.c
run crash
bt
print list
print *list
up
print mode
continue
