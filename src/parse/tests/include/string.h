int strcmp(const char *, const char *);
char *strcpy(char *, const char *);
unsigned long strlen(const char *);
void *memset(void *, int, unsigned long);
