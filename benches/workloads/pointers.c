/* Pointer chasing: merge sort on a linked list, and a binary search tree. */
#include <stdio.h>
#include "random.h"

enum { COUNT = 20000 };
struct node { unsigned key; struct node *next, *left, *right; };
static struct node nodes[COUNT];

static struct node *sort(struct node *list) {
    if (!list || !list->next) return list;
    struct node *slow = list, *fast = list->next, *merged, **end = &merged;
    while (fast && fast->next) slow = slow->next, fast = fast->next->next;
    struct node *second = sort(slow->next);
    slow->next = NULL;
    struct node *first = sort(list);
    while (first && second) {
        struct node **smaller = first->key < second->key ? &first : &second;
        *end = *smaller, end = &(*end)->next, *smaller = *end;
    }
    *end = first ? first : second;
    return merged;
}

static int height(const struct node *tree) {
    if (!tree) return 0;
    int left = height(tree->left), right = height(tree->right);
    return 1 + (left > right ? left : right);
}

int main(void) {
    unsigned check = 0;
    for (int round = 0; round < 80; round++) {
        struct node *root = NULL;
        for (int i = 0; i < COUNT; i++) {
            nodes[i] = (struct node){next_random(), i + 1 < COUNT ? &nodes[i + 1] : NULL, NULL, NULL};
            struct node **place = &root;
            while (*place) place = nodes[i].key < (*place)->key ? &(*place)->left : &(*place)->right;
            *place = &nodes[i];
        }
        for (struct node *node = sort(nodes); node; node = node->next) check = check * 31 + node->key;
        check += height(root);
    }
    printf("%u\n", check);
}
