# data.c
break 63
run
whatis primes
whatis &grid
whatis grid[1]
whatis operation
whatis words
whatis origin
whatis point
ptype point
ptype struct shape
ptype first
ptype enum colour
ptype rights
whatis length
whatis bytes
ptype bytes
whatis 1.0f + 1
whatis largest + 1.0
ptype main
print 0x1p3 + 0x1.8p-1f
print ((int (*)(int, int))add)(1, 2)
whatis (char *(*)(const char *, ...))add
whatis void (*(*[3])(void))()
