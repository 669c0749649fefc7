include <stdlib.h> //! syntax: starts with '#'
#include <stdio.h>

int no_brace(void) //! syntax: '{'
    puts("a");
    return 0;
}

int no_parameters { //! syntax: (void)
    return 0;
}

void habits(int n) {
    int list[3] = {1 2 3}; //! syntax: ','
    if (n > 1) && (n < 3) n++; //! syntax: one pair
    else n--;
    for (i = 0; i < 3; i++) n++; //! undeclared: 'int i'
    n = n ** 2; //! operands: pow
    gets(0); //! implicit-function-declaration: fgets
}

puts("done"); //! syntax: inside a function
