/* musl looks at eight bytes at a time, and at one near either end. strchr and strcspn come here. */

#include <string.h>
#include "blocks.h"

char *__strchrnul(const char *text, int byte) { return (char *)text + distance_to(text, byte, 1, SIZE_MAX); }

weak_alias(__strchrnul, strchrnul);
