#include <stdio.h>
#include <string.h>

int sides = 4;
int calls;
const char unit[] = "cm";
static __thread long per_thread = 3;
__attribute__((weak)) int replaceable(void) { return 1; }
__attribute__((visibility("hidden"))) double a_function_with_a_rather_long_name(double x) { return x * 1.5; }

static int product(int a, int b) {
    calls++;
    return a * b;
}

int main(int count, char **words) {
    for (int i = 0; i < count; i++)
        per_thread += strlen(words[i]);
    switch (count) {
    case 1: puts("one\ttab"); break;
    case 2: fputs("two\nlines\n", stderr); break;
    default: printf("%d %s %f\n", product(sides, count), unit, a_function_with_a_rather_long_name(per_thread));
    }
    return replaceable() - 1;
}
