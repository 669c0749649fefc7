# data.c
break 63
run
x/6dw primes
x/3xh grid
x/4xb bytes
x/s buffer
x/2s words[0]
x/3c buffer
x/gf &ratio
x/2uw inside
x
x/tb &letter
x/d 0
x/-2dw &primes[4]
x
x/-dw &primes[4]
x/-1s words[1]+1
