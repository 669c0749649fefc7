#include <stdio.h>
#undef main

int highest(const int *marks, int count);

int main(void) { printf("%d\n", highest((int[]){-7, -2, -9}, 3)); }
