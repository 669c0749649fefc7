# scopes.c
break 11
run
print sizeof(number) + sizeof(struct box) + LIMIT
up
print sizeof(number) + sizeof(struct box) + LIMIT
delete
call keep("Bob")
set $kept = kept
call keep("Eve")
print $kept
continue
print $_exitcode
