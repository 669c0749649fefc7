/* Exits with the sum of the numbers that it is given. */
#include <stdio.h>

int main(void) {
    int sum = 0;
    for (int number; printf("? "), fflush(stdout), scanf("%d", &number) == 1;) sum += number;
    return sum;
}
