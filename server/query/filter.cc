#include "server/query/filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/config/settings.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/text/units.h"

namespace ranktap::query {
namespace {

using Condition = std::function<bool(const v1::Job&)>;

absl::Status BadFilter(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("filter: ", parts...));
}

// What may close the quote that `text` opens, as typed or as a phone or a word processor makes it.
std::vector<absl::string_view> TakeOpeningQuote(absl::string_view& text) {
  for (const char* plain : {"\"", "'"}) {
    if (absl::ConsumePrefix(&text, plain)) return {plain};
  }
  for (const char* curly : {"“", "”", "„"}) {
    if (absl::ConsumePrefix(&text, curly)) return {"”", "“", "\""};
  }
  if (absl::ConsumePrefix(&text, "‘")) return {"’", "'"};
  return {};
}

bool IsQuoted(absl::string_view text) { return !TakeOpeningQuote(text).empty(); }

// A value may have commas, but one at its end or before another condition is no part of it.
size_t ValueSize(absl::string_view word) {
  for (size_t comma = word.find(','); comma != std::string::npos;
       comma = word.find(',', comma + 1)) {
    const size_t next = word.find_first_of(",=!<>", comma + 1);
    if (comma + 1 == word.size() || (next != std::string::npos && word[next] != ',')) return comma;
  }
  return word.size();
}

// A word, up to a space or one of `ends`; or anything in quotes.
absl::StatusOr<std::string> TakeWord(absl::string_view& text, const char* ends) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const absl::string_view whole = text;
  const std::vector<absl::string_view> closing = TakeOpeningQuote(text);
  std::string word;
  if (closing.empty()) {
    word = std::string(text.substr(0, text.find_first_of(absl::StrCat(" \t\r\n", ends))));
    word.resize(ValueSize(word));
    text.remove_prefix(word.size());
    if (word.empty())
      return BadFilter("a word is missing ", text.empty() ? "at the end" : "before ", text);
    return word;
  }
  for (; !text.empty(); text.remove_prefix(1)) {
    for (absl::string_view quote : closing) {
      if (absl::ConsumePrefix(&text, quote)) return word;
    }
    if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
    word += text[0];
  }
  return BadFilter("a quote is not closed: ", whole);
}

std::string TakeOperator(absl::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  for (const char* known : {"==", "!=", "<>", "<=", ">=", "=", "<", ">", ":"}) {
    if (absl::ConsumePrefix(&text, known)) return known == absl::string_view("<>") ? "!=" : known;
  }
  return "";
}

bool Holds(const auto& left, const std::string& op, const auto& right) {
  if (left == right) return op != "!=" && op != "<" && op != ">";
  return op == "!=" || op[0] == (left < right ? '<' : '>');
}

bool Has(const std::string& text, const std::string& part) {
  return absl::StrContains(absl::AsciiStrToLower(text), absl::AsciiStrToLower(part));
}

bool TextHolds(const std::string& text, const std::string& op, const std::string& value) {
  if (op == ":") return value == "*" ? !text.empty() : Has(text, value);
  if (op[0] != '<' && op[0] != '>') {
    const bool is_equal = text == value || (absl::StrContains(value, '*') &&
                                            fnmatch(value.c_str(), text.c_str(), 0) == 0);
    return is_equal == (op != "!=");
  }
  if (double left = 0, right = 0; absl::SimpleAtod(value, &right))
    return absl::SimpleAtod(text, &left) && Holds(left, op, right);
  return Holds(text, op, value);
}

// By its state's name in lower case, or by what the dashboard calls it instead.
bool IsIn(const v1::Job& job, const std::string& state) {
  if (state == "stuck")
    return job.state() == v1::Job::RUNNING && job.verdict().starts_with("Stuck");
  if (state == "suspended") return job.is_suspended();
  if (state == "damaged") return !job.damage().empty();
  return absl::EqualsIgnoreCase(v1::Job::State_Name(job.state()), state);
}

// Empty for a field that is no text.
std::function<std::string(const v1::Job&)> TextField(const std::string& field) {
  if (field.starts_with("labels."))
    return [key = field.substr(7)](const v1::Job& job) {
      return job.labels().contains(key) ? job.labels().at(key) : "";
    };
  if (field == "id") return &v1::Job::id;
  if (field == "name") return &v1::Job::name;
  if (field == "command") return &v1::Job::command;
  if (field == "user") return &v1::Job::user;
  if (field == "verdict") return &v1::Job::verdict;
  if (field == "scheduler.id") return [](const v1::Job& job) { return job.scheduler().id(); };
  return {};
}

absl::StatusOr<Condition> Compared(const std::string& field, const std::string& op,
                                   const std::string& value) {
  const auto by = [&](const auto& of, auto wanted) -> Condition {
    return [=](const v1::Job& job) { return Holds(std::invoke(of, job), op, wanted); };
  };
  if (const auto text = TextField(field)) {
    return Condition([=](const v1::Job& job) { return TextHolds(text(job), op, value); });
  }
  if (field == "state") {
    if (v1::Job::State state{}; v1::Job::State_Parse(absl::AsciiStrToUpper(value), &state))
      return by(&v1::Job::state, state);
    if (const std::string name = absl::AsciiStrToLower(value);
        name == "stuck" || name == "suspended" || name == "damaged")
      return by([name](const v1::Job& job) { return IsIn(job, name); }, true);
    return BadFilter("\"", value,
                     "\" is not running, stuck, suspended, finished, aborted, lost, moved, copied, "
                     "ended, detached or damaged");
  }
  if (field == "ranks" || field == "nodes" || field == "findings") {
    int count = 0;
    if (!absl::SimpleAtoi(value, &count))
      return BadFilter("\"", value, "\" is not a number of ", field);
    return by(field == "ranks"   ? &v1::Job::ranks
              : field == "nodes" ? &v1::Job::nodes
                                 : &v1::Job::findings,
              count);
  }
  if (field == "duration") {
    const absl::StatusOr<absl::Duration> duration = ParseDuration(value);
    if (!duration.ok()) return BadFilter(duration.status().message());
    return by(&v1::Job::duration_ns, absl::ToInt64Nanoseconds(*duration));
  }
  if (field == "start_time" || field == "update_time") {
    const auto of = field == "start_time" ? &v1::Job::start_time : &v1::Job::update_time;
    const auto time_of = [of](const v1::Job& job) { return FromProto((job.*of)()); };
    if (absl::Time time; absl::ParseTime(absl::RFC3339_full, value, &time, nullptr))
      return by(time_of, time);
    if (absl::CivilDay day; absl::ParseCivilTime(value, &day))
      return by(
          [=](const v1::Job& job) { return absl::ToCivilDay(time_of(job), absl::UTCTimeZone()); },
          day);
    return BadFilter("\"", value, "\" is not a time; try 2026-03-01 or 2026-03-01T14:00:00Z");
  }
  // As a list shows a label. With < or >, it is more likely a field that is mistyped.
  if (op[0] != '<' && op[0] != '>') return Compared("labels." + field, op, value);
  return BadFilter(
      "\"", field,
      "\" is not one of: id, name, command, user, verdict, scheduler.id, labels.KEY, state, "
      "ranks, nodes, findings, duration, start_time, update_time");
}

// The rest of a verdict names functions and files, which would match a search for another job.
absl::string_view HeadOf(absl::string_view verdict) {
  return verdict.substr(0, verdict.find_first_of(":.,"));
}

bool HasWord(absl::string_view text, const std::string& word) {
  return Has(absl::StrCat(" ", text, " "), absl::StrCat(" ", word, " "));
}

Condition Mentions(const std::string& word) {
  return [word](const v1::Job& job) {
    const v1::Scheduler& batch = job.scheduler();
    const std::string task =
        batch.array_id().empty() ? "" : batch.array_id() + "_" + batch.array_task();
    return IsIn(job, absl::AsciiStrToLower(word)) || batch.id().starts_with(word) ||
           task.starts_with(word) || Has(job.id(), word) || Has(job.name(), word) ||
           Has(job.command(), word) || HasWord(HeadOf(job.verdict()), word) ||
           std::any_of(job.labels().begin(), job.labels().end(), [&](const auto& label) {
             return label.first == word || Has(label.second, word);
           });
  };
}

}  // namespace

absl::StatusOr<Filter> Filter::Parse(absl::string_view text) {
  if (text.size() > 2000) return BadFilter("it is over 2,000 bytes long");
  Filter filter;
  bool is_negated = false;
  while (!(text = absl::StripAsciiWhitespace(text)).empty()) {
    if (absl::ConsumePrefix(&text, ",")) continue;
    const bool is_quoted = IsQuoted(text);
    ASSIGN_OR_RETURN(const std::string word, TakeWord(text, "=!<>:,"));
    const std::string keyword = is_quoted ? "" : absl::AsciiStrToUpper(word);
    if (keyword == "OR" || keyword.starts_with("|") || keyword.starts_with("("))
      return BadFilter("there is no OR, and there are no brackets");
    is_negated ^= keyword == "NOT";
    if (keyword == "AND" || keyword == "&&" || keyword == "NOT") continue;
    Condition condition = Mentions(word);
    if (const std::string op = TakeOperator(text); !op.empty()) {
      ASSIGN_OR_RETURN(const std::string value, TakeWord(text, ""));
      ASSIGN_OR_RETURN(condition, Compared(word, op, value));
    }
    filter.conditions_.push_back(
        std::exchange(is_negated, false) ? Condition(std::not_fn(condition)) : condition);
  }
  if (is_negated) return BadFilter("a condition is missing after NOT");
  return filter;
}

bool Filter::Takes(const v1::Job& job) const {
  return std::all_of(conditions_.begin(), conditions_.end(),
                     [&](const auto& holds) { return holds(job); });
}

}  // namespace ranktap::query
