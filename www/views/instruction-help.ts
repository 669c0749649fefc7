/**
 * A line of help for each instruction and common directive.
 * A table's rows are `pattern: text`. The first whose pattern matches the whole name is used.
 */

import type { Target } from 'tabcc';

const X86 = `
mov|movabs: Copies a value between registers, memory and constants. The flags do not change.
movz[bw][wlq]|movzx: Copies a narrow value into a wider register, and fills the rest with zeros.
movs[bwl][wlq]|movsxd?: Copies a narrow value into a wider register, and fills the rest with its sign bit.
lea: Works out an address and keeps the number, without reading memory. Compilers also use it to add and multiply.
push: Lowers the stack pointer by 8, and stores a value there.
pop: Loads the value at the top of the stack, and raises the stack pointer by 8.
call: Pushes the address of the next instruction, and jumps to a function.
ret: Pops an address from the stack and jumps to it, which returns to the caller.
leave: Ends a stack frame: copies rbp to rsp, and pops the caller's rbp.
enter: Starts a stack frame: pushes rbp, copies rsp to it, and makes room.
jmp: Jumps to a label, or to an address in a register or memory.
j(?<cc>): Jumps if the flags say {cc}.
set(?<cc>): Sets a byte to 1 if the flags say {cc}, and to 0 otherwise.
cmov(?<cc>): Copies a value only if the flags say {cc}, which avoids a jump.
jrcxz|jecxz: Jumps if the count register is zero.
loop(n?[ez])?: Subtracts 1 from rcx, and jumps unless that made it zero.
add: Adds to the destination, and sets the flags.
sub: Subtracts from the destination, and sets the flags.
adc|adcx|adox: Adds, with the carry from an earlier addition.
sbb: Subtracts, with the borrow from an earlier subtraction.
inc: Adds 1.
dec: Subtracts 1.
neg: Changes the sign of an integer.
not: Flips every bit.
cmp: Subtracts only to set the flags, for a jump, set or cmov to test.
test: ANDs only to set the flags. With one register twice, it tests for zero.
and: Keeps the bits that are set in both operands.
or: Sets the bits that are set in either operand.
xor: Flips the bits that are set in the source. With one register twice, it makes zero.
imul: Multiplies signed integers.
mulx?: Multiplies unsigned integers, giving a result twice as wide.
idiv: Divides the signed number in rdx:rax, or for 4 bytes in edx:eax. The quotient goes to rax and the remainder to rdx.
div: Divides the unsigned number in rdx:rax, or for 4 bytes in edx:eax. The quotient goes to rax and the remainder to rdx.
s[ah]lx?: Shifts left, which multiplies by a power of two.
shrx?: Shifts right and fills with zeros, which divides an unsigned number by a power of two.
sarx?: Shifts right and keeps the sign bit.
sh[lr]d: Shifts, filling with bits from a second register.
ro[lr]|rorx|rc[lr]: Rotates: the bits that leave one end come in at the other.
cltq|cdqe|cwtl|cwde|cbtw|cbw: Widens the signed number in the accumulator to twice its size.
cltd|cdq|cqto|cqo|cwtd|cwd: Fills rdx, or its low part, with the sign of the accumulator, ready for a signed division.
xchg: Swaps two values. With memory, it is atomic.
xadd: Adds, and gives back the old value. After lock, it is atomic.
cmpxchg(8b|16b)?: Stores a new value only if the old one equals the accumulator. After lock, it is atomic.
bt[src]?: Copies one bit to the carry flag. bts, btr and btc then set, clear or flip it.
bsf|tzcnt: Finds the lowest bit that is set.
bsr|lzcnt: Finds the highest bit that is set.
popcnt: Counts the bits that are set.
bswap|movbe: Reverses the order of bytes.
andn|bextr|bls(i|msk|r)|bzhi|pdep|pext: Selects, clears or gathers a field of bits in one step.
crc32: Adds bytes to a CRC-32C checksum.
movs: Copies from the address in rsi to that in rdi, and advances both. After rep, it does so rcx times.
stos: Stores the accumulator at the address in rdi, and advances it. After rep, it does so rcx times.
lods|xlat: Loads the accumulator from a string or table.
cmps|scas: Compares an element of a string, and advances to the next.
syscall: Asks the kernel for the service numbered in rax, with arguments in rdi, rsi, rdx, r10, r8 and r9.
nop|pause|endbr64|fnop|data16|cs: Changes nothing. It pads code, or is a hint to the processor.
ud2|hlt: Stops a program with a signal. It marks a place that must never be reached.
int3?: Raises an interrupt. int3 is a debugger's breakpoint.
[lms]fence: Makes earlier memory accesses finish before later ones.
prefetch.*|clflush: Moves memory into or out of the cache.
rdtscp?: Reads the processor's clock count into edx:eax.
cpuid|xgetbv: Asks which features the processor has.
rdrand|rdseed: Reads a random number from the processor.
(cl|st)[cdi]|cmc: Clears, sets or flips one flag.
pushf|popf|[ls]ahf: Saves or restores the flags.
(f?x|fn?)(save|rstor)(c|64)?|f(ld|n?st)env|emms|fn?init: Saves, restores or resets the floating-point registers.
(ld|st)mxcsr|f(ld|n?st)cw|fn?stsw|fn?clex|f?wait: Reads or sets the floating-point modes and exception flags.
(rd|inc)ssp[dq]?: Works on the shadow stack, if there is one.
movs(?<fp>): Copies {fp}.
mov[au]p[sd]|movdq[au]|lddqu|movnt.*|maskmovdqu: Copies all 16 bytes of a vector register.
mov[dq]: Copies 4 or 8 bytes into or out of a vector register.
p?movmsk.*: Gathers the top bit of each lane into an integer.
mov(h|l|hl|lh)p[sd]|mov.*dup: Copies part of a vector register.
add(?<op>): Adds {op}.
sub(?<op>): Subtracts {op}.
mul(?<op>): Multiplies {op}.
div(?<op>): Divides {op}.
min(?<op>): Keeps the smaller of {op}.
max(?<op>): Keeps the larger of {op}.
sqrt(?<op>): Takes the square root, for {op}.
round(?<op>): Rounds to a whole number, for {op}.
(rcp|rsqrt)[sp]s: Estimates a reciprocal, or that of a square root.
u?comis[sd]: Compares two floating-point numbers, and sets the flags as an unsigned comparison would.
cmp.*(?<op>): Compares {op}, giving all ones for true and zeros for false.
xorp[sd]|pxor: Flips bits in a vector register. With one register twice, it makes zero.
(andn?|or)p[sd]|p(andn?|or|test): Combines the bits of two vector registers.
cvtsi2s[sd]: Converts an integer to floating point.
cvtts[sd]2si: Converts floating point to an integer, dropping the fraction as a C cast does.
cvtss2sd: Widens a float to a double.
cvtsd2ss: Rounds a double to a float.
cvt.*: Converts between integer and floating-point formats.
p?unpck.*|p?shuf.*|palignr|p?blend.*|pack.*|insertps|extractps|pinsr.|pextr.: Rearranges the lanes of vector registers.
pmov[sz]x..: Widens each lane of a vector.
pcmp[ei]str.: Compares two strings of up to 16 bytes.
pcmp.*: Compares integers lane by lane, giving all ones for true.
ps(ll|rl|ra).*: Shifts each lane of a vector.
h(add|sub)p[sd]|addsubp[sd]|dpp[sd]: Adds or subtracts across the lanes of floating-point vectors.
p(h?add|h?sub|mul|madd|sad|avg|h?min|max|sign|abs).*|mpsadbw: Does integer arithmetic on each lane of a vector.
fi?ld(s|l|ll|t|q)?|fbld: Pushes a number on the x87 stack, where long double arithmetic is done.
fld(1|z|pi|l..): Pushes a constant on the x87 stack.
fi?stt?p?(s|l|ll|t|q)?|fbstp: Stores the top of the x87 stack. With a p, it also pops it.
fi?(add|sub|mul|div)r?p?[sl]?: Does arithmetic on the x87 stack, in long double.
f[iu]?comi?p?p?[sl]?|ftst|fxam: Compares or classifies numbers on the x87 stack.
fxch|ffreep?|fcmov.*|f(de|in)cstp: Rearranges the x87 stack.
f(chs|abs|sqrt|sin|cos|sincos|ptan|patan|2xm1|yl2x|yl2xp1|xtract|prem1?|rndint|scale): Applies a mathematical function to the top of the x87 stack.`;

const AARCH64 = `
mov: Copies a register or a constant into a register.
mov[zn]: Sets a register from a 16-bit constant. movn then flips every bit.
movk: Replaces 16 bits of a register and keeps the rest, to build a large constant.
adrp: Puts the address of a symbol's 4 kB page in a register. An add or a load then supplies the low 12 bits.
adr: Puts a nearby address in a register.
ld[ut]?rs[bhw]: Loads a narrow value from memory, and fills the rest of the register with its sign bit.
ld[ut]?r[bh]: Loads one or two bytes from memory, and fills the rest of the register with zeros.
ld[ut]?r: Loads a register from memory.
st[ut]?r[bh]: Stores the low one or two bytes of a register in memory.
st[ut]?r: Stores a register in memory.
ldn?p(sw)?: Loads two registers from adjacent memory. An offset after the brackets then moves the base register.
stn?p: Stores two registers in adjacent memory. With a !, it first moves the base register, as a push does.
bl: Calls a function: puts the return address in x30, and jumps.
blr: Calls the function whose address is in a register.
ret: Returns, by jumping to the address in x30.
b: Jumps to a label.
br: Jumps to the address in a register.
b\\.?(?<cc>): Jumps if the flags say {cc}.
cbz: Jumps if a register is zero.
cbnz: Jumps if a register is not zero.
tbn?z: Jumps on one bit of a register: tbz if it is clear, and tbnz if it is set.
add: Adds two operands, and puts the sum in the first register.
sub: Subtracts the last operand from the second, and puts the result in the first register.
adds|subs: Adds or subtracts, and sets the flags.
adcs?|sbcs?|ngcs?: Adds or subtracts, with the carry from an earlier instruction.
negs?: Changes the sign of an integer.
cmp: Subtracts only to set the flags, for a jump or a select to test.
cmn: Adds only to set the flags, which compares with a negative number.
tst: ANDs only to set the flags.
f?ccm[pn]e?: Compares if a condition holds, and otherwise sets the flags to a constant. It joins tests with no jump.
f?csel: Picks one of two registers by a condition, which avoids a jump.
csetm?: Sets a register to 1 (csetm: to all ones) if a condition holds, and to 0 otherwise.
cs?(inc|inv|neg): Picks a value, or that value raised by 1, flipped or negated, by a condition.
ands?: Keeps the bits that are set in both operands.
orr: Sets the bits that are set in either operand.
eor: Sets the bits that differ between the operands.
bics?|orn|eon: Combines bits, after flipping those of the last operand.
mvn|not: Flips every bit.
lslv?: Shifts left, which multiplies by a power of two.
lsrv?: Shifts right and fills with zeros, which divides an unsigned number by a power of two.
asrv?: Shifts right and keeps the sign bit.
rorv?|extr: Rotates, or takes bits from a pair of registers.
sxt[bhw]: Widens a signed number, filling with its sign bit.
uxt[bhw]: Widens an unsigned number, filling with zeros.
[su]bf(x|m|iz): Takes a field of bits from a register, and widens or moves it.
bf(i|c|m|xil): Replaces a field of bits, and keeps the others.
mul|mneg: Multiplies.
madd|mla: Multiplies two registers, and adds a third.
msub|mls: Multiplies two registers, and subtracts that from a third. After a division, it gives the remainder.
[su]m(ull2?|addl|subl|negl): Multiplies, giving a result twice as wide.
[su]mulh: Gives the high 64 bits of a product.
sdiv: Divides signed integers. Dividing by zero gives zero.
udiv: Divides unsigned integers. Dividing by zero gives zero.
cl[zs]: Counts the leading zeros, or sign bits.
rbit|rev(16|32|64)?: Reverses the order of bits or bytes.
cnt: Counts the bits that are set in each byte.
crc32.*: Adds bytes to a CRC-32 checksum.
svc: Asks the kernel for the service numbered in x8, with arguments in x0 to x5.
brk|udf|hlt|hvc|smc: Stops a program with a signal.
nop|hint|yield|wf[ei]|sevl?|bti|csdb|(pac|aut)i[ab]sp|xpaclri|prfu?m: Changes no value that a program uses. It pads code, or is a hint to the processor.
d[ms]b|isb: Makes earlier memory accesses or instructions finish before later ones.
mrs|msr: Reads or writes a system register, such as the thread pointer.
dc|ic: Works on a line of the cache.
lda?x[rp][bh]?|clrex: Loads, and watches the address for a later exclusive store. clrex stops watching.
stl?x[rp][bh]?: Stores only if nothing has touched the address since the exclusive load, and says whether it did.
ldar[bh]?|stlr[bh]?: Loads or stores, in order with other threads' accesses.
casp?a?l?[bh]?: Atomically stores a new value, if the old one is as expected.
(swp|(ld|st)(add|clr|eor|set|[su]max|[su]min))a?l?[bh]?: Atomically changes a value in memory.
(ld|st)[1-4]r?: Loads or stores the lanes of vector registers.
fmov: Copies a floating-point number, or its bits to or from an integer register.
fadd: Adds floating-point numbers.
fsub: Subtracts floating-point numbers.
fn?mulx?: Multiplies floating-point numbers.
fdiv: Divides floating-point numbers.
fn?m(add|sub)|fml[as]: Multiplies, then adds or subtracts, rounding only once.
fneg|fabs|fsqrt: Gives the negative, absolute value or square root of a floating-point number.
fcmpe?: Compares floating-point numbers, and sets the flags.
f(max|min).*: Keeps the larger or smaller floating-point number.
frint.: Rounds to a whole number, still in floating point.
[su]cvtf: Converts an integer to floating point.
fcvtz[su]: Converts floating point to an integer, dropping the fraction as a C cast does.
fcvt[npma][su]: Rounds floating point to an integer.
fcvt(n|l|xn)?2?: Converts between sizes of floating point.
movi|mvni|dup: Fills every lane of a vector with one value.
ins|[su]mov: Copies one lane into or out of a vector.
ext|tb[lx]|(zip|uzp|trn)[12]|bsl|bi[tf]: Rearranges or selects the lanes of vector registers.
f?cm(eq|ge|gt|le|lt|hi|hs|tst)|facg[et]: Compares lane by lane, giving all ones for true.
[fu]r(ecp|sqrt)[esx]: Estimates a reciprocal, or that of a square root.
.*(sh[lr]|sra|sli|sri).*: Shifts each lane of a vector.
.*xt(l|u?n)2?: Widens or narrows each lane of a vector.
.*(add|sub|abs|neg|ab[ad]|max|min|mul|mla|mls|adal).*: Does arithmetic on each lane of a vector.`;

const DIRECTIVES = `
text: What follows goes in the section of code.
data: What follows goes in the section of variables that have initial values.
bss: What follows goes in the section of variables that start as zero, which takes no room in the file.
section: Names the section that what follows goes in.
globa?l: Lets other files use this symbol.
weak: Lets another file's definition take the place of this one.
local|hidden|protected: Limits which files can see this symbol.
l?comm: Reserves zeroed room for a variable.
type: Says whether a symbol is a function or a variable.
size: Records how many bytes a symbol covers.
(p2|b)?align: Pads until the address is a multiple of a power of two.
string|asciz: Puts text here, with a zero byte after it.
ascii: Puts text here, with no zero byte after it.
byte: Puts numbers of one byte here.
value|short|hword: Puts numbers of two bytes here.
long|int: Puts numbers of four bytes here.
word: Puts numbers here: of two bytes on x86-64, and of four on AArch64.
quad|xword|dword: Puts numbers or addresses of eight bytes here.
zero|space|skip: Puts this many zero bytes here.
[su]leb128: Puts a number here in as few bytes as it needs.
set|equ: Gives a name to a value.
file: Names a source file.
loc: Tells a debugger which source line comes next.
cfi_.*: Tells a debugger how to find the caller's frame from here.
intel_syntax: What follows is in Intel syntax, with the destination first.`;

const X86_CONDITIONS = {
  'e|z': 'equal, or zero',
  'ne|nz': 'not equal, or not zero',
  'l|nge': 'less, as signed numbers',
  'le|ng': 'less or equal, as signed numbers',
  'g|nle': 'greater, as signed numbers',
  'ge|nl': 'greater or equal, as signed numbers',
  'b|c|nae': 'below, as unsigned numbers',
  'be|na': 'below or equal, as unsigned numbers',
  'a|nbe': 'above, as unsigned numbers',
  'ae|nb|nc': 'above or equal, as unsigned numbers',
  s: 'negative',
  ns: 'not negative',
  o: 'overflow',
  no: 'no overflow',
  'p|pe': 'even parity, which after a floating-point comparison means a NaN',
  'np|po': 'odd parity, which after a floating-point comparison means no NaN',
};

const AARCH64_CONDITIONS = {
  eq: 'equal',
  ne: 'not equal',
  lt: 'less, as signed numbers',
  le: 'less or equal, as signed numbers',
  gt: 'greater, as signed numbers',
  ge: 'greater or equal, as signed numbers',
  'lo|cc': 'lower, as unsigned numbers',
  ls: 'lower or the same, as unsigned numbers',
  hi: 'higher, as unsigned numbers',
  'hs|cs': 'higher or the same, as unsigned numbers',
  mi: 'negative',
  pl: 'not negative',
  vs: 'overflow, or a NaN',
  vc: 'no overflow',
};

const OPERANDS = { ss: 'floats', sd: 'doubles', ps: 'floats, four at a time', pd: 'doubles, two at a time' };
const SUFFIXES: Partial<Record<string, string>> = { b: '1 byte', w: '2 bytes', l: '4 bytes', q: '8 bytes' };

/** `(?<name>)` in a pattern stands for any key of the words of that name, and `{name}` in a text for its value. */
function parse(table: string, words: Record<string, Record<string, string>> = {}): [RegExp, string][] {
  return table
    .trim()
    .split('\n')
    .flatMap((row) => {
      const [pattern, text] = [row.slice(0, row.indexOf(': ')), row.slice(row.indexOf(': ') + 2)];
      const name = /\(\?<(\w+)>\)/.exec(pattern)?.[1] ?? '';
      return Object.entries(words[name] ?? { '': '' }).map(([key, value]): [RegExp, string] => [
        new RegExp(`^(?:${pattern.replace(`(?<${name}>)`, `(?:${key})`)})$`),
        text.replace(`{${name}}`, value),
      ]);
    });
}

let tables: Record<Target | 'directives', [RegExp, string][]> | undefined;

export interface Help {
  name: string;
  text: string;
}

/** For a line of assembly or of disassembly, in either syntax. */
export function helpFor(line: string, target: Target): Help | undefined {
  tables ??= {
    'x86_64-linux': parse(X86, { cc: X86_CONDITIONS, op: OPERANDS, fp: { s: 'a float', d: 'a double' } }),
    'aarch64-linux': parse(AARCH64, { cc: AARCH64_CONDITIONS }),
    directives: parse(DIRECTIVES),
  };
  const name = /^\s*(?:[\w.$]+:\s*)?(?:(?:rep\w*|lock|notrack|bnd)\s+)?([\w.]+)(?![\w.$:])/
    .exec(line)?.[1]
    ?.toLowerCase();
  if (name === undefined) return undefined;
  const table = tables[name.startsWith('.') ? 'directives' : target];
  const find = (word: string): string | undefined => table.find(([pattern]) => pattern.test(word))?.[1];
  const size = target === 'x86_64-linux' && !name.startsWith('.') ? SUFFIXES[name.slice(-1)] : undefined;
  // Between integer registers, movq is the plain mov.
  const exact = name === 'movq' && !/\bx?mm\d/.test(line) ? undefined : find(name.replace(/^\./, ''));
  const plain = size && find(name.slice(0, -1));
  const text = exact ?? (plain && `${plain} The ${name.slice(-1)} means ${size}.`);
  return text ? { name, text } : undefined;
}
