#include <stdlib.h>

struct node { struct node *next; int value; };
const int rows = 2;
int table[rows]; //! gnu-folding-constant

int near_certain(struct node *list, int n, char *to, char *from) {
    const int columns = 3;
    int varying[columns], fixed[columns + 1] = {1, 2}; //! gnu-folding-constant
    if (n = 0) n++; //! parentheses
    while (*to++ = *from++) n++;
    if (0 < n < 10) n++; //! parentheses: mathematical
    if (n); //! empty-body
    n = 2 ^ 8; //! xor-used-as-pow
    n = 0x2 ^ 8;
    for (struct node *p = list; p; p = p->next) free(p); //! use-after-free
    for (struct node *p = list, *next; p; p = next) { next = p->next; free(p); }
    if (n) free(list);
    if (!n) list->value = 0;
    list = malloc(sizeof list); //! alloc-size
    free(list);
    free(list); //! use-after-free
    return n;
}

int unclosed(int n) {
    if (n) {
        n++;
    return n;
} //! syntax: by the indentation
