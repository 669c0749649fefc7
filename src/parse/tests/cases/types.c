#include <stdio.h>
#include <string.h>

void takes_pointer(int *), takes_number(int), nothing(void);
struct pair { int a, b; } first, second;
int length = 3, copy = length; //! not-constant
int table[length]; //! declaration: constant

int types(int n, double d, char *text, const int fixed) {
    char name[4] = "abcde"; //! excess-initializers
    int pair[2] = {1, 2, 3}; //! excess-initializers
    int varying[n] = {0}; //! initializer: variable-sized
    name = "abc"; //! not-assignable: strcpy
    pair = {1, 2}; //! syntax: only initialize
    fixed = 1; //! not-assignable: read-only
    if (n + 1 = 2) n = 0; //! not-assignable: '=='
    takes_pointer(n); //! int-conversion: '&'
    takes_number(&n); //! int-conversion: remove
    takes_pointer(&d); //! incompatible-pointer-types
    takes_pointer(&fixed); //! discarded-qualifiers
    takes_number(); //! arguments: too few
    takes_number(first); //! incompatible-types
    n = nothing(); //! incompatible-types: void
    text = 'a'; //! int-conversion: double quotes
    n = text[0] == "a"; //! compare-distinct-pointer-types: single quotes
    n = d % 2; //! operands: fmod
    text = text + text; //! operands: strcat
    n = first == second; //! operands: member by member
    n = n[0] + *n + text[d]; //! operands //! operands //! operands
    n = pair.length; //! member: sizeof
    n = 2(n + 1); //! arguments: '*'
    n = 'ab' + 08; //! multichar //! literal: octal
    switch (text) { case 1: break; } //! operands
    switch (n) { case 1: case 1: case n: break; } //! redefinition //! not-constant
    break; //! jump
    switch (n) { int (*row)[n]; default: row = 0; } //! jump
    return; //! return-mismatch
}

_Alignas(2) int lowered; //! declaration
_Alignas(0) _Alignas(2) _Alignas(long) int raised;
typedef _Alignas(8) int aligned_name; //! declaration
_Alignas(8) void aligned_function(void); //! declaration
void aligned_parameter(_Alignas(8) int number); //! declaration
struct aligned_bits { _Alignas(8) int flag : 1; }; //! declaration
struct atomic_bits { _Atomic int flag : 1; }; //! declaration
_Atomic(const int) atomic_constant; //! declaration
_Thread_local typedef int per_thread; //! declaration
struct plain_bits { int flag : 1; } plain_bits;
__typeof__(plain_bits.flag) like_bits; //! declaration
void linked_rows(int length) { extern int (*rows)[length]; (void)rows; } //! declaration
