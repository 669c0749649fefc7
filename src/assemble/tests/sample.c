/* A little of everything that a compiler has to spell. */
int printf(const char *, ...);
extern __thread int their_counter;
static __thread long own_counter = 3;
extern double table[64];
static const char *const names[] = {"zero", "one", "two"};
struct record { char name[40]; long value; } records[4];

void vectors(float *restrict out, const short *restrict in, unsigned char *restrict bytes, int count) {
    for (int i = 0; i < count; i++) {
        out[i] += in[i] * 0.5f;
        bytes[i] = in[i] > 255 ? 255 : in[i] >> 2;
    }
}

long double extended(long double a, long double b, int n) { return n > 0 ? a / b - n : (long)(b - a); }

unsigned __int128 wide(unsigned __int128 a, unsigned long b) {
    return (a << (b & 127)) * b + __builtin_popcountl(b) + __builtin_ctzl(b & ~(b >> 3));
}

int atomics(int *shared) {
    int expected = __atomic_fetch_add(shared, 2, __ATOMIC_SEQ_CST);
    return __atomic_compare_exchange_n(shared, &expected, 5, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

__attribute__((constructor)) static void prepare(void) { records[1] = records[their_counter]; }

int choose(int key, double scale) {
    switch (key) {
    case 0: return printf("%s %f\n", names[own_counter++], table[3] * scale);
    case 1: return their_counter;
    case 2: return scale < 1.25;
    case 3: return key / 7 + (unsigned)scale;
    case 4: return choose(key - 1, -scale) % 10;
    case 5: return (signed char)records[2].value;
    default: __builtin_trap();
    }
}
