# data.c
break 63
run
print add(2, 3) * 2
print halve(5)
print length(first)
call operation(4, sum)
print make_point(8)
print add(1)
print (int) strlen(words[0]) * 2
set var shape.layer = 11
print shape
next
continue
