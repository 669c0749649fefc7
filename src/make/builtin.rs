//! The variables and rules that need no makefile. They spell commands as GNU make does, spaces included.

pub const VARIABLES: [(&str, &str); 16] = [
    ("CC", "cc"),
    ("CXX", "g++"),
    ("AS", "as"),
    ("LD", "ld"),
    ("AR", "ar"),
    ("ARFLAGS", "rv"),
    ("CPP", "$(CC) -E"),
    ("RM", "rm -f"),
    ("OUTPUT_OPTION", "-o $@"),
    ("COMPILE.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"),
    ("COMPILE.s", "$(AS) $(ASFLAGS) $(TARGET_MACH)"),
    ("COMPILE.S", "$(CC) $(ASFLAGS) $(CPPFLAGS) $(TARGET_MACH) -c"),
    ("LINK.o", "$(CC) $(LDFLAGS) $(TARGET_ARCH)"),
    ("LINK.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)"),
    ("LINK.s", "$(CC) $(ASFLAGS) $(LDFLAGS) $(TARGET_MACH)"),
    ("LINK.S", "$(CC) $(ASFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_MACH)"),
];

pub const SUFFIXES: &str = ".out .a .o .c .cc .C .cpp .y .l .s .S .h .tex .sh";

/// As suffix rules: the source's suffix, then the target's if it has one.
pub const RULES: [(&str, &str); 8] = [
    (".o", "$(LINK.o) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".c", "$(LINK.c) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".s", "$(LINK.s) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".S", "$(LINK.S) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".c.o", "$(COMPILE.c) $(OUTPUT_OPTION) $<"),
    (".s.o", "$(COMPILE.s) -o $@ $<"),
    (".S.o", "$(COMPILE.S) -o $@ $<"),
    (".S.s", "$(CC) -E $(CPPFLAGS) $< > $@"),
];
