#define NULL ((void *)0)
typedef unsigned long size_t;
int printf(const char *, ...);
int scanf(const char *, ...);
int puts(const char *);
