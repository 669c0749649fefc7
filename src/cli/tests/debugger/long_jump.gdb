# events.c musl
break 66
run jumps
break 65
next
bt
continue
