# flow.c
break 21
break flow.c:24
tbreak square
break 26
info breakpoints
run
continue
disable 1
continue
info b
enable 1
delete 2
continue
clear 28
info breakpoints
break nowhere
continue
