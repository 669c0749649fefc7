/* The least start-up code. With STATIC it also does the loader's work: thread-local storage and constructors. */
#include <elf.h>

int main(void);

static void system_call(long x86_64, long aarch64, long first, long second) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(x86_64) : "D"(first), "S"(second) : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = aarch64, x0 __asm__("x0") = first;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(number) : "memory");
#endif
}

#ifdef STATIC
extern Elf64_Ehdr __ehdr_start;
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
static char memory[4096] __attribute__((aligned(256))), *block;

void *__tls_get_addr(long *module_and_offset) { return block + module_and_offset[1]; }

static void prepare(void) {
    Elf64_Phdr *segment = (Elf64_Phdr *)((char *)&__ehdr_start + __ehdr_start.e_phoff);
    char *pointer = memory + 2048;
    for (int left = __ehdr_start.e_phnum; left--; segment++) {
        if (segment->p_type != PT_TLS) continue;
#ifdef __x86_64__
        block = pointer - (segment->p_memsz + segment->p_align - 1 & -segment->p_align);
        *(char **)pointer = pointer;
        system_call(158, 0, 0x1002, (long)pointer);
#else
        block = pointer + (segment->p_align > 16 ? segment->p_align : 16);
        __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer));
#endif
        for (long i = 0; i < segment->p_filesz; i++) block[i] = ((volatile char *)segment->p_vaddr)[i];
    }
    for (long i = 0; i < __init_array_end - __init_array_start; i++) __init_array_start[i]();
}
#endif

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) {
#ifdef STATIC
    prepare();
#endif
    system_call(60, 93, main(), 0);
}
