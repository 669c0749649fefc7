# flow.c
break main
run 9 "two words"
print argc
print argv[2]
print *argv[1]@1
continue
print $_nothing
bt
next
