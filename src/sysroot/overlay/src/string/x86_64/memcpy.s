# musl copies with `rep movsq`, which takes tens of cycles to start. Most copies are short, so these are done with a
# pair of moves that meet in the middle. memmove comes here whenever copying forwards is safe.

	.globl	memcpy, __memcpy_fwd
	.hidden	__memcpy_fwd
	.type	memcpy, @function
memcpy:
__libc_memcpy:
__memcpy_fwd:
	.cfi_startproc
	movq	%rdi, %rax
	cmpq	$16, %rdx
	jae	.Lsixteen
	cmpl	$8, %edx
	jae	.Leight
	cmpl	$4, %edx
	jae	.Lfour
	testl	%edx, %edx
	jz	1f
	movzbl	(%rsi), %ecx
	movzbl	-1(%rsi,%rdx), %r8d
	movl	%edx, %r9d
	shrl	%r9d
	movzbl	(%rsi,%r9), %esi
	movb	%cl, (%rdi)
	movb	%sil, (%rdi,%r9)
	movb	%r8b, -1(%rdi,%rdx)
1:	ret
.Lfour:
	movl	(%rsi), %ecx
	movl	-4(%rsi,%rdx), %esi
	movl	%ecx, (%rdi)
	movl	%esi, -4(%rdi,%rdx)
	ret
.Leight:
	movq	(%rsi), %rcx
	movq	-8(%rsi,%rdx), %rsi
	movq	%rcx, (%rdi)
	movq	%rsi, -8(%rdi,%rdx)
	ret
.Lsixteen:
	cmpq	$1024, %rdx
	jae	.Llong
.Lloop:
	movups	-16(%rsi,%rdx), %xmm1
	subq	$16, %rdx
	xorl	%ecx, %ecx
1:	movups	(%rsi,%rcx), %xmm0
	movups	%xmm0, (%rdi,%rcx)
	addq	$16, %rcx
	cmpq	%rdx, %rcx
	jb	1b
	movups	%xmm1, (%rdi,%rdx)
	ret
.Llong:
# Some processors run `rep movsb` ten times slower when the destination's place in its page is just past the source's.
	leal	-1(%rdi), %ecx
	subl	%esi, %ecx
	testl	$0xfc0, %ecx
	jz	.Lloop
	movq	%rdx, %rcx
	rep movsb
	ret
	.cfi_endproc
	.size	memcpy, .-memcpy
