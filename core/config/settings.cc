#include "core/config/settings.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/config/home.h"
#include "core/model/gauge_list.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "core/os/variables.h"
#include "core/text/spelling.h"
#include "core/text/units.h"

namespace ranktap {
namespace {

absl::Status IsNot(absl::string_view text, absl::string_view expected) {
  return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not ", expected));
}

absl::Status ParsePath(absl::string_view text, fs::path& path) {
  // A quoted tilde reaches us as it was typed.
  const bool in_home = text == "~" || absl::StartsWith(text, "~/");
  const std::string expanded =
      in_home ? absl::StrCat(Variable("HOME"), text.substr(1)) : std::string(text);
  std::error_code error;
  path = text.empty() ? fs::path() : fs::absolute(expanded, error);
  return error ? IsNot(text, "a path from a folder that exists") : absl::OkStatus();
}

absl::Status ParseHome(absl::string_view text, Settings& settings) {
  if (!text.empty()) return ParsePath(text, settings.home);
  if (const fs::path state = Variable("XDG_STATE_HOME"); state.is_absolute()) {
    settings.home = state / "ranktap";
  } else if (const fs::path user = Variable("HOME"); user.is_absolute()) {
    settings.home = user / ".local/state/ranktap";
  }
  return absl::OkStatus();
}

absl::Status ParsePeriod(absl::string_view text, Settings& settings) {
  ASSIGN_OR_RETURN(const absl::Duration period, ParseDuration(text));
  if (period < absl::Milliseconds(10) || period > absl::Hours(1)) {
    return IsNot(text, "between 10ms and 1h");
  }
  settings.period = period;
  return absl::OkStatus();
}

absl::Status ParseCollector(absl::string_view text, Settings& settings) {
  RETURN_IF_ERROR(ParsePath(text, settings.collector));
  std::error_code error;
  if (fs::is_directory(settings.collector, error))
    settings.collector = Home{settings.collector}.connection_file();
  return absl::OkStatus();
}

absl::Status ParseReduce(absl::string_view text, Settings& settings) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (word != "auto" && word != "mpi" && word != "node") return IsNot(text, "auto, mpi or node");
  settings.reduce = word == "mpi" ? Reduce::kMpi : word == "node" ? Reduce::kNode : Reduce::kAuto;
  return absl::OkStatus();
}

// Only ranks use it.
absl::Status CheckGauges(absl::string_view text, Settings& /*settings*/) {
  return ParseGauges({text.data(), text.size()}) ? absl::OkStatus()
                                                 : IsNot(text, "a list of cpu, memory and flops");
}

absl::Status ParseListen(absl::string_view text, Settings& settings) {
  const std::string address(text == "localhost" ? "127.0.0.1" : absl::StripAsciiWhitespace(text));
  if (in_addr parsed{}; inet_pton(AF_INET, address.c_str(), &parsed) != 1)
    return IsNot(text, "an IPv4 address; try 0.0.0.0");
  settings.listen = address;
  return absl::OkStatus();
}

// What it says is removed for good, so nothing is guessed.
absl::Status ParseKeep(absl::string_view text, Settings& settings) {
  if (text.empty()) return absl::OkStatus();
  Keep keep;
  for (absl::string_view part : absl::StrSplit(text, ',')) {
    part = absl::StripAsciiWhitespace(part);
    if (absl::EqualsIgnoreCase(part, "all")) continue;
    const absl::Duration age = ParseDuration(part).value_or(absl::ZeroDuration());
    if (const std::optional<uint64_t> bytes = ParseSize(part)) {
      keep.bytes = *bytes;
    } else if (age > absl::ZeroDuration() && absl::ascii_isalpha(part.back()) &&
               part.back() != 'm') {
      keep.age = age;
    } else {
      return IsNot(text, "a size, an age or both, with their units; try 5GB, 30d, 5GB,30d or all");
    }
  }
  settings.keep = keep;
  return absl::OkStatus();
}

// The text may hold a password, so it is not quoted.
absl::Status ParseStore(absl::string_view text, Settings& settings) {
  text = absl::StripAsciiWhitespace(text);
  if (!text.empty() && !absl::StartsWith(text, "postgresql://") &&
      !absl::StartsWith(text, "postgres://"))
    return absl::InvalidArgumentError("it must begin with postgresql://");
  settings.store = std::string(text);
  return absl::OkStatus();
}

absl::Status ParseUrl(absl::string_view text, Settings& settings) {
  text = absl::StripAsciiWhitespace(text);
  if (!text.empty() && !absl::StartsWith(text, "https://") && !absl::StartsWith(text, "http://"))
    return IsNot(text, "an address that begins with https:// or http://");
  settings.url = absl::StrCat(text, text.empty() || text.back() == '/' ? "" : "/");
  return absl::OkStatus();
}

template <fs::path Settings::*member>
absl::Status ParseFile(absl::string_view text, Settings& settings) {
  return ParsePath(text, settings.*member);
}

template <absl::Duration Settings::*member>
absl::Status ParseLimit(absl::string_view text, Settings& settings) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  ASSIGN_OR_RETURN(const absl::Duration limit, word == "never" || word == "off"
                                                   ? absl::InfiniteDuration()
                                                   : ParseDuration(text));
  if (limit == absl::ZeroDuration()) return IsNot(text, "longer than zero; try 10m, or never");
  settings.*member = limit;
  return absl::OkStatus();
}

template <std::string Settings::*member>
absl::Status ParseText(absl::string_view text, Settings& settings) {
  settings.*member = std::string(text);
  return absl::OkStatus();
}

template <bool Settings::*member>
absl::Status ParseSwitch(absl::string_view text, Settings& settings) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (word == "on" || word == "off") {
    settings.*member = word == "on";
  } else if (!absl::SimpleAtob(word, &(settings.*member))) {
    return IsNot(text, "yes or no");
  }
  return absl::OkStatus();
}

template <int Settings::*member>
absl::Status ParsePort(absl::string_view text, Settings& settings) {
  int port = 0;
  if (!text.empty() && (!absl::SimpleAtoi(text, &port) || port < 0 || port > 65535)) {
    return IsNot(text, "a port; try 8080");
  }
  settings.*member = port;
  return absl::OkStatus();
}

// Others may have our prefix, as a module system's RANKTAP_ROOT does, so only a near miss is told.
void FindMistypedVariables(std::vector<absl::Status>& problems) {
  constexpr char kPrefix[] = "RANKTAP_";
  std::vector<std::string> known = {kNodeVariable, kRunIdVariable, kCommandVariable,
                                    kTaskEpilogVariable};
  for (const Setting& setting : AllSettings()) known.push_back(setting.Variable());
  for (std::string& name : known) name.erase(0, sizeof kPrefix - 1);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    absl::string_view name = *absl::StrSplit(*entry, '=').begin();
    if (!absl::ConsumePrefix(&name, kPrefix)) continue;
    if (const std::optional<std::string> meant = Meant(name, known); meant && *meant != name)
      problems.push_back(absl::InvalidArgumentError(
          absl::StrCat(kPrefix, name, ": did you mean ", kPrefix, *meant, "?")));
  }
}

}  // namespace

const std::vector<Setting>& AllSettings() {
  static const auto& settings = *new std::vector<Setting>{
      {"home", "DIR", "", "",
       "The folder that holds all state; by default $XDG_STATE_HOME/ranktap or "
       "~/.local/state/ranktap",
       ParseHome},
      {"collector", "FILE", "",
       "run attach detach env doctor jobs top report stacks sample compare export import label rm "
       "share token "
       "status move",
       "Use the collector whose collector.json this is, instead of the home's", ParseCollector},
      {"name", "NAME", "", "run attach env", "The job's name; by default the program's",
       ParseText<&Settings::name>},
      {"period", "TIME", "1s", "run attach env", "How often the ranks are read, from 10ms to 1h",
       ParsePeriod},
      {"reduce", "auto|mpi|node", "auto", "run env",
       "How windows leave the nodes: `mpi` merges them over the communicator first, and hangs the "
       "job in MPI_Init if any rank lacks ranktap's library; `node` sends each straight; `auto` is "
       "`mpi` only where every rank is sure to have it",
       ParseReduce},
      {"stall-after", "TIME", "60s", "run attach env",
       "How long ranks must stand still for that to be a finding",
       ParseLimit<&Settings::stall_after>},
      {"kill-on-stall", "TIME", "never", "run",
       "Save the profile and end the job once it has been stuck this long, and exit with 124",
       ParseLimit<&Settings::kill_on_stall>},
      {"on-finding", "COMMAND", "", "run",
       "A shell command to run once for each finding, which it gets as JSON on stdin",
       ParseText<&Settings::on_finding>},
      {"output", "FILE", "", "run", "Export the job to this file when it ends, however it ends",
       ParseFile<&Settings::output>, 'o'},
      {"format", "FORMAT", "", "run", "That file's format, if not the one that its extension names",
       ParseText<&Settings::format>},
      {"gauges", "LIST", "", "run env",
       "What regions read beside time: any of cpu, memory and flops", CheckGauges},
      {"sample", "", "no", "run env", "Sample where the ranks' CPU time goes, for the whole run",
       ParseSwitch<&Settings::sample>},
      {"pulse", "SITE", "", "run env report",
       "The MPI call that marks the main loop, by any part of its name, such as cg.f90:88; by "
       "default ranktap chooses",
       ParseText<&Settings::pulse>},
      {"disable", "", "no", "run env", "Record nothing, even in a program that links the library",
       ParseSwitch<&Settings::disable>},
      {"quiet", "", "no", "run", "Print warnings only", ParseSwitch<&Settings::quiet>},
      {"listen", "ADDRESS", "127.0.0.1", "serve",
       "Where the dashboard listens; off loopback it speaks HTTPS", ParseListen},
      {"http-port", "PORT", "", "serve", "The dashboard's port; by default the last one used",
       ParsePort<&Settings::http_port>},
      {"grpc-port", "PORT", "", "serve", "The gRPC port on loopback; by default the last one used",
       ParsePort<&Settings::grpc_port>},
      {"tls-port", "PORT", "0", "serve",
       "The port for agents and commands, on every interface; 0 for the last one used, or any",
       ParsePort<&Settings::tls_port>},
      {"idle-exit", "TIME", "never", "serve", "Exit after this long with no job and no request",
       ParseLimit<&Settings::idle_exit>},
      {"keep", "LIMITS", "", "serve",
       "What the store may hold: a size, an age, both as in 5GB,30d, or all; by default 1GB, and "
       "all in PostgreSQL",
       ParseKeep},
      {"store", "URI", "", "serve",
       "Keep jobs in this PostgreSQL database, such as postgresql://host/ranktap, and not in the "
       "home",
       ParseStore},
      {"certificate", "FILE", "", "serve",
       "The site's own certificate chain, in PEM; the dashboard then speaks HTTPS",
       ParseFile<&Settings::certificate>},
      {"key", "FILE", "", "serve", "That certificate's key, in PEM", ParseFile<&Settings::key>},
      {"url", "URL", "", "serve",
       "The dashboard's address in links, where others reach it by another", ParseUrl},
  };
  return settings;
}

fs::path Settings::ConnectionFile() const {
  return collector.empty() ? Home{home}.connection_file() : collector;
}

std::string Setting::Flag() const { return absl::StrCat("--", name); }

std::string Setting::Variable() const {
  return absl::StrCat("RANKTAP_", absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}})));
}

bool Setting::IsFor(absl::string_view command) const {
  const std::vector<absl::string_view> names = absl::StrSplit(commands, ' ', absl::SkipEmpty());
  return names.empty() || absl::c_linear_search(names, command);
}

Settings SettingsFromEnvironment(std::vector<absl::Status>* problems) {
  Settings settings;
  for (const Setting& setting : AllSettings()) {
    setting.parse(setting.fallback, settings).IgnoreError();
    const std::string text = Variable(setting.Variable().c_str());
    if (absl::StripAsciiWhitespace(text).empty()) continue;
    if (const absl::Status status = setting.parse(text, settings); !status.ok() && problems) {
      problems->emplace_back(status.code(),
                             absl::StrCat(setting.Variable(), ": ", status.message()));
    }
  }
  if (problems != nullptr) FindMistypedVariables(*problems);
  return settings;
}

}  // namespace ranktap
