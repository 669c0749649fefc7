/* Names that glibc's headers put in place of the standard ones, so that objects which gcc compiled link here too.
 * Each is a jump to the standard function, whose types are the same on a 64-bit machine. */

#ifdef __x86_64__
#define JUMP "jmp "
#else
#define JUMP "b "
#endif

#define OTHER_NAME(other, standard) \
    __asm__(".pushsection .text." #other "\n.weak " #other "\n.type " #other ", %function\n" \
            #other ": " JUMP #standard "\n.size " #other ", . - " #other "\n.popsection");
#define LARGE_FILE(name) OTHER_NAME(name##64, name)
#define C23(name) OTHER_NAME(__isoc23_##name, name)

LARGE_FILE(creat) LARGE_FILE(fcntl) LARGE_FILE(fgetpos) LARGE_FILE(fopen) LARGE_FILE(freopen) LARGE_FILE(fseeko)
LARGE_FILE(fsetpos) LARGE_FILE(fstat) LARGE_FILE(fstatat) LARGE_FILE(ftello) LARGE_FILE(ftruncate)
LARGE_FILE(getrlimit) LARGE_FILE(lseek) LARGE_FILE(lstat) LARGE_FILE(mkstemp) LARGE_FILE(mmap) LARGE_FILE(open)
LARGE_FILE(openat) LARGE_FILE(posix_fallocate) LARGE_FILE(pread) LARGE_FILE(pwrite) LARGE_FILE(readdir)
LARGE_FILE(setrlimit) LARGE_FILE(stat) LARGE_FILE(tmpfile) LARGE_FILE(truncate)

C23(fscanf) C23(scanf) C23(sscanf) C23(strtol) C23(strtoll) C23(strtoul) C23(strtoull)
