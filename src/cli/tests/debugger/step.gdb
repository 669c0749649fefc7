# flow.c
b accumulate
r
step
step
step
info args
s
s
s
s
s
s
bt
step 7
print sum
