# flow.c
break 42
run
display steps
display/x product
next
next
next
undisplay 1
next
next 2
