// The registers of x86-64, as DWARF numbers them and as the kernel hands them over. The agent uses
// them to capture and unwind stacks.

#pragma once

#include <asm/perf_regs.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

namespace ranktap::arch {

// By their numbers in DWARF.
inline constexpr int kFramePointer = 6;
inline constexpr int kStackPointer = 7;
inline constexpr int kProgramCounter = 16;
using Registers = std::array<std::optional<uint64_t>, 17>;

// While a thread is in a system call, the kernel keeps -ENOSYS in the first, and the call's first
// arguments in the others.
inline constexpr int kCallResult = 0;
inline constexpr int kCallArguments[] = {5, 4};

// Those that a caller has again after a call.
inline constexpr int kPreservedRegisters[] = {3, kFramePointer, 12, 13, 14, 15, kProgramCounter};

// Perf's number and DWARF's, in the order in which a sample has them.
inline constexpr std::pair<int, int> kPerfRegisters[] = {
    {PERF_REG_X86_AX, 0},   {PERF_REG_X86_BX, 3},   {PERF_REG_X86_CX, 2},   {PERF_REG_X86_DX, 1},
    {PERF_REG_X86_SI, 4},   {PERF_REG_X86_DI, 5},   {PERF_REG_X86_BP, 6},   {PERF_REG_X86_SP, 7},
    {PERF_REG_X86_IP, 16},  {PERF_REG_X86_R8, 8},   {PERF_REG_X86_R9, 9},   {PERF_REG_X86_R10, 10},
    {PERF_REG_X86_R11, 11}, {PERF_REG_X86_R12, 12}, {PERF_REG_X86_R13, 13}, {PERF_REG_X86_R14, 14},
    {PERF_REG_X86_R15, 15}};

// Of a thread that ptrace has stopped.
inline std::optional<Registers> RegistersOf(pid_t thread) {
  user_regs_struct all{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &all) != 0) return std::nullopt;
  return Registers{all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8,
                   all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15, all.rip};
}

}  // namespace ranktap::arch
