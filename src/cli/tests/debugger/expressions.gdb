# data.c
break 63
run
print first->next->next->value
print *first->next
print primes[1]@3
print *inside + inside[1] * 2
print inside - primes
print &primes[4]
print grid[1]
print grid[1][2] >> 1
print 7 / 2
print 7 / 2.0
print -7 % 3
print 1u - 2
print 1L << 40
print 0x10 | 010
print sizeof shape
print sizeof(struct node)
print (short) 70000
print (enum colour) 5
print BLUE + 1
print shape.layer < 0 ? ratio : third
print !is_done || letter == 113
print *(point *) primes
print shape.radius
print words[1][1] + 0
print 1 / 0
print missing
print shape.missing
print *last.next
print 1 +
print {int} inside
print ~5 ^ 3
print third * 2
