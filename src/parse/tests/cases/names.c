#include <stdio.h>

struct node { int value; struct node *next; };
struct chain { struct chain link; }; //! declaration: pointer to its own type
enum colour { red, green };

void names(struct node *list, int count) {
    cuont = 1; //! undeclared: 'count'
    cuont = 2;
    list->valeu = 1; //! member: 'value'
    list.value = 1; //! member: '->'
    strlen("a"); //! implicit-function-declaration: <string.h>
    count = RAND_MAX; //! undeclared: <stdlib.h>
    later(); //! implicit-function-declaration: prototype
    Printf("a"); //! implicit-function-declaration: 'printf'
    node copy; //! unknown-type: 'struct'
    copy.value = 0;
    colour shade = red; //! unknown-type: 'enum'
    string name; //! unknown-type: char *
    flaot ratio = 1; //! unknown-type: 'float'
    retrun count; //! unknown-type: 'return'
    { int inner = 0; }
    inner = 1; //! undeclared: scope has ended
    count = sizeof(node); //! undeclared: 'struct'
    struct missing hole; //! incomplete-type
    goto nowhere; //! jump
}

void later(void) {}

int puts(int number) { return number; } //! conflicting-types: C library
int twice = 1, twice = 2; //! redefinition
