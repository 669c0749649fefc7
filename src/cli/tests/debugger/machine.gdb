# flow.c x86_64
break square
run
x/3i $pc
x/-2i $pc
stepi
stepi 2
print $eax
info registers rip
disassemble
finish
nexti
break *square
continue
print $edi
set $edi = 10
finish
disassemble describe
