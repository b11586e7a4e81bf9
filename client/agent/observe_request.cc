#include "client/agent/observe_request.h"

#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/model/hash.h"

namespace ranktap::agent {
namespace {

constexpr char kObserveWord[] = "observe";
constexpr char kAnswerWord[] = "ranktap-agent-answers";

}  // namespace

std::optional<ObserveRequest> ObserveRequest::FromWords(std::span<char*> words) {
  std::istringstream text(absl::StrJoin(words, " "));
  ObserveRequest request;
  std::string first;
  int scope = 0;
  text >> first >> scope >> request.target >> request.salt >> request.joined.id >>
      request.joined.size >> request.joined.age_ns >> request.joined.is_measured >> request.is_step;
  request.scope = static_cast<Scope>(scope);
  return text && first == kObserveWord ? std::optional(request) : std::nullopt;
}

std::vector<std::string> ObserveRequest::ToWords() const {
  return {kObserveWord,
          absl::StrCat(static_cast<int>(scope)),
          target,
          absl::StrCat(salt),
          joined.id,
          absl::StrCat(joined.size),
          absl::StrCat(joined.age_ns),
          joined.is_measured ? "1" : "0",
          is_step ? "1" : "0"};
}

std::string ObserveRequest::NewJobId(uint64_t launch_key) const {
  return absl::StrFormat("%012x", Mix(launch_key, salt) >> 16);
}

std::optional<ObserveAnswer> ObserveAnswer::FromLine(absl::string_view line) {
  std::istringstream text{std::string(line)};
  ObserveAnswer answer;
  std::string first;
  int outcome = 0;
  text >> first >> outcome >> answer.job >> answer.ranks;
  answer.outcome = static_cast<Outcome>(outcome);
  return text && first == kAnswerWord ? std::optional(answer) : std::nullopt;
}

std::string ObserveAnswer::ToLine() const {
  return absl::StrCat(kAnswerWord, " ", static_cast<int>(outcome), " ", job, " ", ranks, "\n");
}

}  // namespace ranktap::agent
