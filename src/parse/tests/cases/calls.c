// flags: -Wall -Wextra -Wformat-security
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void say(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));
int matters(void) __attribute__((warn_unused_result));
void old(void) __attribute__((deprecated("use new")));

void calls(int n, long l, float f, char *text, size_t size) {
    char word[8];
    printf("%-*.*s %5.2f %zu %ld %hhx %c %p %%\n", n, n, text, f, size, l, n, n, (void *)text);
    scanf("%7s %*d %f %[^]\n] %c", word, &f, text, word);
    printf("%d\n", l); //! format: 'long'
    printf("%d %d\n", n); //! format: matching
    printf("%d\n", n, n); //! format-extra-args
    printf("%d\n", &n); //! format: 'int *'
    printf("100%\n"); //! format: '%%'
    printf(text); //! format-security
    scanf("%d", n); //! format: '&'
    scanf("%s", &word); //! format
    scanf("%8s", word); //! format-overflow
    say(1, "%s", n); //! format: argument 3
    strcpy(word, "too long"); //! stringop-overflow
    memset(text, 0, sizeof text); //! sizeof-pointer-memaccess
    memset(word, sizeof word, 0); //! memset-transposed-args
    n = strlen(NULL); //! nonnull
    n = abs(f); //! absolute-value
    free(word); //! free-nonheap-object
    matters(); //! unused-result
    (void)matters();
    old(); //! deprecated-declarations: use new
}
