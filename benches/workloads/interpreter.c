/* A switch interpreter for a stack machine, running a program that counts primes by trial division. */
#include <stdio.h>

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, REMAINDER, LESS, JUMP, JUMP_IF_ZERO, HALT };
enum { N, DIVISOR, COUNT };

int program[] = {
    /*  0 */ PUSH, 2, STORE, DIVISOR,
    /*  4 */ LOAD, N, LOAD, DIVISOR, LOAD, DIVISOR, MULTIPLY, LESS, JUMP_IF_ZERO, 23,
    /* 14 */ LOAD, COUNT, PUSH, 1, ADD, STORE, COUNT, JUMP, 39,
    /* 23 */ LOAD, N, LOAD, DIVISOR, REMAINDER, JUMP_IF_ZERO, 39,
    /* 30 */ LOAD, DIVISOR, PUSH, 1, ADD, STORE, DIVISOR, JUMP, 4,
    /* 39 */ LOAD, N, PUSH, 1, ADD, STORE, N, PUSH, 400000, LOAD, N, LESS, JUMP_IF_ZERO, 0, HALT,
};

long run(const int *code) {
    long stack[16], *top = stack, variables[3] = {[N] = 2};
    for (const int *next = code;;) {
        switch (*next++) {
        case PUSH: *top++ = *next++; break;
        case LOAD: *top++ = variables[*next++]; break;
        case STORE: variables[*next++] = *--top; break;
        case ADD: top--, top[-1] += *top; break;
        case MULTIPLY: top--, top[-1] *= *top; break;
        case REMAINDER: top--, top[-1] %= *top; break;
        case LESS: top--, top[-1] = top[-1] < *top; break;
        case JUMP: next = code + *next; break;
        case JUMP_IF_ZERO: next = *--top ? next + 1 : code + *next; break;
        default: return variables[COUNT];
        }
    }
}

int main(void) { printf("%ld\n", run(program)); }
