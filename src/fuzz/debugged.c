enum colour { RED = 1, GREEN = 2 };
struct node { int value; struct node *next; };
typedef struct shape { struct { short x, y; } corners[2]; union { int whole; float part; }; int layer : 5; enum colour colour; } shape;
shape shapes[2] = {{.layer = -2}, {.corners = {{1, 2}}, .colour = GREEN}};
const char *name = "abc";
double ratio = 0.25;
static int twice(int n) { return 2 * n; }
int (*operation)(int) = twice;

static int visit(struct node *list, int depth) {
    int table[depth + 1][2];
    table[depth][0] = shapes[1].layer = operation(depth);
    if (depth == 2)
        return *(volatile int *)list->next;
    return visit(&(struct node){depth, depth ? 0 : list}, depth + 1) + table[depth][0];
}

void _start(void) { visit(&(struct node){7, 0}, 0); }
