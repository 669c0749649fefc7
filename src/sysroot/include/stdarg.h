/* From C23, va_start needs no named parameter. */
#ifndef _TABCC_STDARG_H
#define _TABCC_STDARG_H

#include_next <stdarg.h>

typedef __builtin_va_list __gnuc_va_list;
#define __va_copy(to, from) __builtin_va_copy(to, from)

#if __STDC_VERSION__ >= 202311L
#undef va_start
#define va_start(...) __builtin_c23_va_start(__VA_ARGS__)
#define __STDC_VERSION_STDARG_H__ 202311L
#endif

#endif
