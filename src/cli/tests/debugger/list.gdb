# flow.c
list
list
list square
list 10,14
list flow.c:40
list
break 21
run
list
list -
list 200
