# data.c
break make_point
break make_pair
break halve
break add
run
finish
continue
finish
continue
finish
continue
finish
