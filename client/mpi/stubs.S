// The MPI symbols that the library exports.
//
// Each stub jumps through an entry, which is bound on first use (see dispatch.h). A jump leaves the
// arguments and the return address as they were, so one stub suits every MPI's types, and the
// wrapper sees the program's own call site.
//
// PMPI_* is exported as well as MPI_*, because that is how Fortran bindings reach C: wrapping there
// counts every language once, with C's arguments. The Fortran stubs only note the call site.

#include "client/arch/stub.inc"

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
#define CALL(Name, name, ...) function Name, name;
#define LARGE(Name, name, ...) large Name, name;
#include "client/mpi/calls.inc"
stubs_end:

binder

.section .note.GNU-stack, "", @progbits
