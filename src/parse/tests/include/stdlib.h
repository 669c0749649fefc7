#define RAND_MAX 0x7fffffff
void free(void *);
int abs(int);
_Noreturn void exit(int);
void *malloc(unsigned long);
