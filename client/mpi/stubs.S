// The MPI symbols that the library exports.
//
// Each stub jumps through an entry, which is bound on first use (see dispatch.h). A jump leaves the
// arguments and the return address as they were, so one stub suits every MPI's types, and the
// wrapper sees the program's own call site.
//
// PMPI_* is exported as well as MPI_*, because that is how Fortran bindings reach C: wrapping there
// counts every language once, with C's arguments. The Fortran stubs only note the call site.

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

.macro function Name, name
  .set .Lfunction, .Lfunction + 1
  stub MPI_\Name
  stub PMPI_\Name
  stub mpi_\name\()_, 1
  stub mpi_\name\()_f08_, 1
  stub mpi_\name\()_f08ts_, 1
.endm

.macro large Name, name
  stub MPI_\Name\()_c
  stub PMPI_\Name\()_c
  stub mpi_\name\()_f08_large_, 1
  stub mpi_\name\()_f08ts_large_, 1
.endm

.hidden t_fortran_call, BindEntry
.set .Lfunction, 0
  .text
  .globl stubs_begin, stubs_end
  .hidden stubs_begin, stubs_end
stubs_begin:
#define MPI3(Name, name, ...) function Name, name;
#define MPI4(Name, name, ...) function Name, name;
#define LARGE(Name, name, ...) large Name, name;
#include "client/mpi/calls.inc"
stubs_end:

// Binds the entry at %r11 for the name at %r10, and goes on to its target. No MPI function takes a
// floating argument, and %rax is kept for the variadic MPI_Pcontrol.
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

.section .note.GNU-stack, "", @progbits
