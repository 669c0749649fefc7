/* Reports a false condition and ends the program. */
#include <stdio.h>
#include <stdlib.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define HAS_TYPE(value, ...) _Generic((value), __VA_ARGS__: 1, default: 0)
