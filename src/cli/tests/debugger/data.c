#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum colour { RED, GREEN = 5, BLUE };
enum access { READ = 1, WRITE = 2, RUN = 4 };
typedef struct { int x, y; } point;
struct pair { double weight; long count; };
struct big { long parts[4]; };
struct node { int value; struct node *next; };
struct shape {
    point corners[2];
    union { int radius; float scale; };
    unsigned filled : 1;
    int layer : 5;
    enum colour colour;
    const char *name;
};

int primes[6] = {2, 3, 5, 7, 11, 13};
int zeros[40];
int counting[300];
short grid[2][3] = {{1, 2, 3}, {4, 5, -6}};
char buffer[32] = "hi\tthere\n";
const char *words[] = {"alpha", "b\"eta", NULL};
uint8_t bytes[4] = {0, 65, 200, 127};
static double ratio = 0.1;
float third = 1.0f / 3;
double huge = 1e100, tiny = -2.5e-7;
unsigned long long largest = 18446744073709551615ULL;
_Thread_local int mine = 77;

static int add(int a, int b) { return a + b; }
static double halve(double x) { return x / 2; }
static point make_point(int x) { return (point){x, -x}; }
static struct pair make_pair(void) { return (struct pair){1.5, 9}; }
static int length(const struct node *list) { return list ? 1 + length(list->next) : 0; }

static int corner_sum(int rows, int columns) {
    int table[rows][columns];
    for (int i = 0; i < rows * columns; i++)
        table[i / columns][i % columns] = i;
    return table[0][0] + table[rows - 1][columns - 1];
}

int main(void) {
    struct shape shape = {{{1, 2}, {3, 4}}, {7}, 1, -3, BLUE, "box"};
    struct node last = {30, NULL}, middle = {20, &last}, *first = malloc(sizeof *first);
    int (*operation)(int, int) = add;
    enum access rights = READ | RUN;
    bool is_done = true;
    signed char letter = 'q';
    int *inside = &primes[2];
    *first = (struct node){10, &middle};
    for (int i = 0; i < 300; i++)
        counting[i] = i;
    point origin = make_point(4);
    struct pair pair = make_pair();
    double half = halve(ratio);
    int sum = corner_sum(2, 3) + operation(1, 2) + length(first) + mine;
    printf("%d %g %ld %d %d %zu\n", sum, half, pair.count, origin.y, shape.layer, strlen(words[0]));
    return rights + is_done + letter + *inside == 0;
}
