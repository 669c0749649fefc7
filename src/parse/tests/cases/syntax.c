#include <stdio.h>
#define SIZE 10; //! syntax: part of the macro SIZE
#define LIMIT = 5 //! syntax: part of the macro LIMIT

struct point {
    int x, y //! missing-semicolon
    int z = 0; //! declaration: initial value
} //! missing-semicolon
typedef struct {
    int value;
} item //! missing-semicolon

int stray(void);
{ //! syntax: no ';' between
    return 0;
}

int both(int a, b) { //! syntax: its own type
    return a;
}

void statements(int n) {
    int values[SIZE];
    values[0] = LIMIT;
    n = 1 //! missing-semicolon
    printf("%d" n); //! syntax: ','
    if n > 0 { //! syntax: '('
        n = 2;
    }
    for (int i = 0, i < n, i++) { //! redefinition //! missing-semicolon
        n = 3;
    }
    while (n > (1 + 2) { //! syntax: ')'
        n--;
    }
    if (n); { //! empty-body
        n = 4;
    } else { //! syntax: without a previous 'if'
        n = 5;
    }
    if (n) int inner = 1; //! syntax: braces
    do {
        n++;
    } while (n < 3) //! missing-semicolon
    int 2nd = 0; //! syntax: cannot start with a digit
    int[] list = {1, 2}; //! syntax: after the name
    int for = 1; //! syntax: keyword
    both(int n, int n); //! syntax: only values
    puts("open); //! unterminated
    n = 6;
    n = ‘a’; //! stray-character: curly
    n = n +; //! syntax: expression
    switch (n) {
    case 1; //! syntax: ':'
        break;
    }
    if (n > 1 and n < 5) n = 0; //! syntax: '&&'
    if (n => 1) n = 0; //! syntax: '>='
}

void early(void) {
    }
    return; //! syntax: inside a function
}

int unclosed(void) {
    if (1) {
        return 1;

int main(void) { //! unsupported: missing above
    return 0;
}
