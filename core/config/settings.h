// Every setting, declared once. A declaration gives the flag, the variable, the help and the row in
// docs/commands.md. The commands, the agent and the collector all take their settings from here.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ranktap {

enum class Reduce : uint8_t { kAuto, kMpi, kNode };

// What a collector's store may hold.
struct Keep {
  absl::Duration age = absl::InfiniteDuration();
  uint64_t bytes = UINT64_MAX;
};

struct Settings {
  // The connection file of the collector to use.
  std::filesystem::path ConnectionFile() const;
  // Whether `run` is to do more than tell of findings.
  bool acts() const { return !on_finding.empty() || kill_on_stall != absl::InfiniteDuration(); }

  std::filesystem::path home;       // Absolute. Empty if the user has none.
  std::filesystem::path collector;  // Empty for the home's own.
  std::string name;
  absl::Duration period;
  Reduce reduce = Reduce::kAuto;
  absl::Duration stall_after;
  absl::Duration kill_on_stall;
  std::string on_finding;
  std::filesystem::path output;
  std::string format;
  bool sample = false;
  std::string pulse;
  bool disable = false;
  bool quiet = false;
  std::string listen;
  int http_port = 0;
  int grpc_port = 0;
  int tls_port = 0;
  absl::Duration idle_exit;
  std::string store;  // A PostgreSQL URI, or empty for the home's own file.
  std::optional<Keep> keep;
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::string url;
};

struct Setting {
  std::string Flag() const;      // "--http-port"
  std::string Variable() const;  // "RANKTAP_HTTP_PORT"
  bool IsFor(absl::string_view command) const;

  const char* name;
  const char* operand;   // What help calls its value. Empty for a switch.
  const char* fallback;  // Its default, as a user would type it.
  const char* commands;  // Those that take the flag, between spaces. Empty for all.
  const char* help;
  // Errors say what is wrong with the text, and leave it to the caller to say where it stood.
  absl::Status (*parse)(absl::string_view text, Settings& settings);
  char letter = 0;
};

const std::vector<Setting>& AllSettings();

// The defaults, overridden by RANKTAP_ variables. One that does not parse keeps its default and
// adds to `problems`, as does one that looks mistyped.
Settings SettingsFromEnvironment(std::vector<absl::Status>* problems = nullptr);

}  // namespace ranktap
