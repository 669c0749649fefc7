/* The same pseudo-random numbers on every machine. */
static unsigned long random_state = 88172645463325252;

static inline unsigned next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return random_state >> 32;
}

/* Fills a buffer with text that compresses about as well as prose. */
static inline void fill_with_words(char *text, unsigned long size) {
    static const char *const words[] = {"the ", "of ", "compiler ", "register ", "a ", "links ", "stack ", "pointer ",
                                        "and ", "frame ", "to ", "byte ", "reads ", "section ", "in ", "loop.\n"};
    for (unsigned long at = 0; at < size;) {
        unsigned choice = next_random();
        for (const char *word = words[choice % 16]; *word && at < size; word++) text[at++] = *word;
        if (choice % 23 == 0 && at < size) text[at++] = 'A' + choice / 23 % 26;
    }
}
