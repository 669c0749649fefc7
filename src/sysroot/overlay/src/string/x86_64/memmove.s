# musl moves upwards one byte at a time, with the direction flag set. This does it sixteen at a time.

	.globl	memmove
	.hidden	__memcpy_fwd
	.type	memmove, @function
memmove:
__libc_memmove:
	.cfi_startproc
	movq	%rdi, %rax
	subq	%rsi, %rax
	cmpq	%rdx, %rax
	jae	__memcpy_fwd
	# A short copy loads everything before it stores.
	cmpq	$16, %rdx
	jbe	__memcpy_fwd
	movq	%rdi, %rax
	movups	(%rsi), %xmm1
1:	movups	-16(%rsi,%rdx), %xmm0
	movups	%xmm0, -16(%rdi,%rdx)
	subq	$16, %rdx
	cmpq	$16, %rdx
	ja	1b
	movups	%xmm1, (%rdi)
	ret
	.cfi_endproc
	.size	memmove, .-memmove
