# flow.c
break 22
run
delete
until
until
print total
advance describe
advance 47
print product
