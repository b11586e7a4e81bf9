// Macros that return early when an absl::Status is an error. Code outside ranks uses them.

#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

#define ASSIGN_OR_RETURN(target, expression) \
  RANKTAP_ASSIGN_OR_RETURN(RANKTAP_NAME_ON_LINE(__LINE__), target, expression)

#define RANKTAP_NAME_ON_LINE(line) RANKTAP_NAME_ON_LINE_EXPANDED(line)
#define RANKTAP_NAME_ON_LINE_EXPANDED(line) result_on_line_##line
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define RANKTAP_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
