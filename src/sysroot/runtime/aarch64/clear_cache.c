/* Makes newly written instructions visible to the processor. No AArch64 has a cache line under 16 bytes. */

void __clear_cache(void *start, void *end) {
    char *first = (char *)((unsigned long)start & -16);
    for (char *line = first; line < (char *)end; line += 16) __asm__ volatile("dc cvau, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
    for (char *line = first; line < (char *)end; line += 16) __asm__ volatile("ic ivau, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish\n\tisb" : : : "memory");
}
