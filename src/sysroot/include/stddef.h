/* Adds C23's names to the C library's header. */
#ifndef _TABCC_STDDEF_H
#define _TABCC_STDDEF_H

#include_next <stddef.h>

#if __STDC_VERSION__ >= 202311L
typedef typeof(nullptr) nullptr_t;
#define unreachable() __builtin_unreachable()
#define __STDC_VERSION_STDDEF_H__ 202311L
#endif

#endif
