// flags: -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes
int global;
static int idle; //! unused-variable
static void lonely(void) {} //! unused-function
int vague(); //! strict-prototypes
struct pair { int a, b; } half = {1}, zero = {0}; //! missing-field-initializers
int grid[2][2] = {1, 2, 3, 4}; //! missing-braces

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
static int excused;
#pragma GCC diagnostic pop
static int unexcused; //! unused-variable

void swap(int a, int b, int spare) { //! unused-but-set-parameter: 'a' //! unused-parameter: 'spare'
    int global = b; //! shadow //! unused-variable
    int stored; //! unused-but-set-variable
    stored = b;
    a = b;
defualt:; //! unused-label: 'default'
}

char narrow(long l, int n, double d, char c) {
    unsigned u = n; //! sign-conversion
    n = l; //! conversion
    n = d; //! float-conversion
    c = (char)(c + 1), c = c + 1, c = n & 0x7f, c += 1;
    return u ? c : 'a';
}

void main(void) {} //! main
