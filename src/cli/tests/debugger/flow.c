#include <stdio.h>

int total;
int history[4];

static int square(int n) {
    int result = n * n;
    return result;
}

static int factorial(int n) {
    if (n <= 1)
        return 1;
    return n * factorial(n - 1);
}

static void accumulate(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        int part = square(i);
        sum += part;
        history[i] = sum;
    }
    total = sum;
}

static const char *describe(int n) {
    switch (n) {
    case 0:
        return "none";
    case 14:
        return "fourteen";
    default:
        return "many";
    }
}

int main(int argc, char **argv) {
    int steps = 3;
    accumulate(4);
    int product = factorial(4);
    while (steps > 0) {
        steps--;
        product++;
    }
    const char *word = describe(total);
    printf("%s %d %d\n", word, product, argc);
    return argc > 1 ? argv[1][0] - '0' : 0;
}
