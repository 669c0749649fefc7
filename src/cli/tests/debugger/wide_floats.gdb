# wide_floats.c x86_64
break main
run
print third + 0
print -third / 3 == -1.0L / 9
print third == 1.0 / 3
print vast * 2
print (double) vast
print (long) (third * 3e18)
print seventh
print seventh * 2
print third = 0.1L
printf "%.20Lf\n", third
