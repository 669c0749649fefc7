# flow.c x86_64 -g0
break factorial
run
bt
print total
print (int) total
x/4dw &history
info args
delete
finish
print $eax
nexti
continue
