// The instructions of the library's MPI symbols, for x86-64. client/mpi/stubs.S lists the symbols.

#if !defined(__x86_64__)
#error "ranktap runs on x86-64 only"
#endif

.macro stub symbol, fortran=0
  .section .rodata
.Lname\@:
  .asciz "\symbol"
  .data
  .balign 8
.Lentry\@:
  .quad .Lbind\@
  .text
  .globl \symbol
  .type \symbol, @function
  .balign 16
\symbol:
  .cfi_startproc
.if \fortran
  // t_fortran_call = CallKey::Of(function, return address). %r10 and %r11 carry no argument.
  movabs $(.Lfunction << 48), %r10
  or (%rsp), %r10
  mov t_fortran_call@gottpoff(%rip), %r11
  mov %r10, %fs:(%r11)
.endif
  jmp *.Lentry\@(%rip)
.Lbind\@:
  lea .Lname\@(%rip), %r10
  lea .Lentry\@(%rip), %r11
  jmp bind
  .cfi_endproc
  .size \symbol, . - \symbol
.endm

// Binds the entry at %r11 for the name at %r10, and goes on to its target. No MPI function takes a
// floating argument, and %rax is kept for the variadic MPI_Pcontrol.
.macro binder
  .text
  .type bind, @function
bind:
  .cfi_startproc
.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
.endr
  mov %r11, %rdi
  mov %r10, %rsi
  call BindEntry
  mov %rax, %r11
.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
.endr
  jmp *%r11
  .cfi_endproc
  .size bind, . - bind
.endm
