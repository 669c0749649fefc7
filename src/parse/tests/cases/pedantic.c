// flags: -std=c89 -pedantic
#include <stdio.h>

implicit(a, b) { return a + undeclared(b); }

int later(int n) {
    int list[n]; //! pedantic: variable length
    n++;
    int mixed = ({ n; }); //! pedantic: after a statement //! pedantic: braced-groups
    return __extension__({ mixed; }) + sizeof list;
}
