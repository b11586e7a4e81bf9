#include "client/agent/stacks/rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <span>

namespace ranktap::agent {
namespace {

// The operators that compilers and linkers use in call frames.
std::optional<uint64_t> Apply(uint8_t code, uint64_t left, uint64_t right) {
  switch (code) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_and:
      return left & right;
    case DW_OP_shl:
      return left << (right % 64);
    case DW_OP_ge:
      return static_cast<int64_t>(left) >= static_cast<int64_t>(right);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Rule> Rule::At(const Module& module, uint64_t address) {
  // Each way to name a register or a number becomes one.
  const auto plain = [](std::span<const Dwarf_Op> operations) {
    Expression expression;
    for (const auto& [code, first, second, offset] : operations) {
      Operation& plain = expression.emplace_back(Operation{code, 0, static_cast<int64_t>(first)});
      if (code == DW_OP_bregx || code == DW_OP_regx)
        plain = {DW_OP_bregx, static_cast<uint8_t>(first), static_cast<int64_t>(second)};
      if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        plain = {DW_OP_bregx, static_cast<uint8_t>(code - DW_OP_breg0), plain.operand};
      if (code >= DW_OP_const1u && code <= DW_OP_consts) plain.code = DW_OP_consts;
      if (code >= DW_OP_lit0 && code <= DW_OP_lit31) plain = {DW_OP_consts, 0, code - DW_OP_lit0};
    }
    return expression;
  };

  const Module::CallFrame frame = module.CallFrameAt(address);
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (frame == nullptr || dwarf_frame_cfa(frame.get(), &operations, &count) != 0)
    return std::nullopt;
  Rule rule;
  rule.base_ = plain({operations, count});
  dwarf_frame_info(frame.get(), nullptr, nullptr, &rule.is_signal_);
  for (int number : arch::kPreservedRegisters) {
    Dwarf_Op room[3];
    if (dwarf_frame_register(frame.get(), number, room, &operations, &count) != 0)
      return std::nullopt;
    rule.is_outermost_ = count == 0;  // The return address comes last.
    if (count == 0) continue;
    Expression& value = rule.saved_.emplace_back(number, plain({operations, count})).second;
    if (value.back().code == DW_OP_stack_value) {
      value.pop_back();
    } else if (operations[0].atom != DW_OP_regx) {
      value.push_back({DW_OP_deref});
    }
  }
  return rule;
}

Registers Rule::CallerOf(const Registers& registers, const Capture& capture) const {
  Registers caller;
  for (int number : arch::kPreservedRegisters) caller[number] = registers[number];
  caller[kProgramCounter].reset();
  const std::optional<uint64_t> base = Evaluate(base_, registers, std::nullopt, capture);
  if (!base) return caller;
  caller[kStackPointer] = base;
  for (const auto& [number, value] : saved_) {
    // In an epilogue, a register that has been popped is still said to lie below the stack.
    if (const std::optional<uint64_t> saved = Evaluate(value, registers, base, capture))
      caller[number] = saved;
  }
  return caller;
}

bool Rule::needs_frame_pointer() const {
  return base_.size() == 1 && base_[0].code == DW_OP_bregx && base_[0].source == kFramePointer;
}

std::optional<uint64_t> Rule::Evaluate(const Expression& expression, const Registers& registers,
                                       std::optional<uint64_t> base, const Capture& capture) {
  absl::InlinedVector<uint64_t, 8> stack;
  const auto pop = [&] {
    const uint64_t top = stack.back();
    stack.pop_back();
    return top;
  };
  for (const auto& [code, source, operand] : expression) {
    std::optional<uint64_t> result;
    if (code == DW_OP_call_frame_cfa) {
      result = base;
    } else if (code == DW_OP_consts) {
      result = operand;
    } else if (code == DW_OP_bregx) {
      if (source < registers.size() && registers[source]) result = *registers[source] + operand;
    } else if (code == DW_OP_plus_uconst && !stack.empty()) {
      result = pop() + operand;
    } else if (code == DW_OP_deref && !stack.empty()) {
      result = capture.WordAt(pop());
    } else if (stack.size() >= 2) {
      const uint64_t right = pop();
      result = Apply(code, pop(), right);
    }
    if (!result) return std::nullopt;
    stack.push_back(*result);
  }
  return stack.empty() ? std::nullopt : std::optional(stack.back());
}

}  // namespace ranktap::agent
