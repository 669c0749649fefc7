// flags: -Wwrite-strings -Wimplicit-fallthrough
char *writable = "a"; //! write-strings
const char *constant = "a";
char copy[] = "a", *cast = (char *)"a";

#define FAIL { n = -1; goto end; }
#define RESUME(state) case state: n++

int resume(int state, int n) {
    switch (state) {
        RESUME(0);
        if (n > 9) //! implicit-fallthrough
            FAIL;
        RESUME(1);
        while (n < 5) {
            RESUME(2);
        }
        break;
    case 3:
        RESUME(4); //! implicit-fallthrough
    case 5:
        n--;
    }
end:
    return n;
}

int last;
#pragma GCC optimize("O2,trapv") //! unsupported: 'trapv'
