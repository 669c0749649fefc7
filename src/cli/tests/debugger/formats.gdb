# data.c
break 63
run
print/x primes
print/t 10
print/o 64
print/c 65
print/d letter
print/x -1
print/u (short) -1
print/x shape.corners
print/d bytes
output primes[0]
echo \n
printf "%d %5.2f %s|%-6s|%04x %c %ld%%\n", sum, half, shape.name, words[0], 255, letter, pair.count
printf "%g %e\n", huge, tiny
