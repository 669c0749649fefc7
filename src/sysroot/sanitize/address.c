/* Starts and ends the checks of -fsanitize=address. */

#include "hooks.h"
#include <stdio.h>

/* Each file adds its globals to this section. That a program has it tells the emulator to check its memory. */
__attribute__((section("tabcc_address"), used)) struct global __sanitize_address;
extern __attribute__((visibility("hidden"))) struct global __start_tabcc_address[], __stop_tabcc_address[];

__attribute__((constructor(101))) static void __sanitize_construct(void) {
    if (!__sanitize_start(__start_tabcc_address, __stop_tabcc_address))
        dprintf(2, "note: the checks of -fsanitize=address are off, because they need tabcc's emulator and an unstripped program\n");
}

__attribute__((destructor(101))) static void __sanitize_destruct(void) { __sanitize_exit(); }
