# flow.c
break 41
run
rwatch total
continue
delete
run
break main
run
awatch total
continue
continue
