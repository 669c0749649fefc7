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
print/c 65.7
print/f 0x3f800000
printf "%#o|% d|%.3d|%#X|%08.3d|%#x|%#06x|%.0d|%p|%c%c\n", 8, 4, -5, 255, 7, 0, 10, 0, 0, 195, 169
printf "%E|%G|% .1f|%+08.2f|%-6g|%5s\n", 1.5, 1e-9, 2.0, 2.0, -1.0, "a"
