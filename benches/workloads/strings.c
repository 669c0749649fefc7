/* Text: formatting, parsing, searching, and counting words in a hash table. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "random.h"

enum { SIZE = 1 << 20, SLOTS = 4096 };
static char text[SIZE + 1], copy[SIZE + 1];
static struct { char word[24]; int count; } table[SLOTS];

static void count(const char *word) {
    unsigned hash = 5381;
    for (const char *letter = word; *letter; letter++) hash = hash * 33 + tolower(*letter);
    while (table[hash % SLOTS].count && strcmp(table[hash % SLOTS].word, word)) hash++;
    if (!table[hash % SLOTS].count++) strcpy(table[hash % SLOTS].word, word);
}

int main(void) {
    long total = 0;
    fill_with_words(text, SIZE);
    for (int round = 0; round < 28; round++) {
        memcpy(copy, text, sizeof text);
        for (char *word = strtok(copy, " .\n"); word; word = strtok(NULL, " .\n")) count(word), total += strlen(word);
        for (const char *at = text; (at = strstr(at, "stack frame")); at++) total++;
    }
    for (int round = 0; round < 900000; round++) {
        char line[64];
        snprintf(line, sizeof line, "%d:%s:%x", round, table[round % SLOTS].word, next_random());
        total += atoi(line) + strtol(strrchr(line, ':') + 1, NULL, 16) % 7;
    }
    printf("%ld\n", total);
}
