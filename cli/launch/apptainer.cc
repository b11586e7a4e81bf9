#include "cli/launch/apptainer.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/launch/forwarding.h"
#include "cli/launch/installation.h"

namespace ranktap::cli {
namespace {

constexpr char kApptainerBinds[] = "APPTAINER_BIND";
constexpr char kPreload[] = "APPTAINERENV_LD_PRELOAD";

// A bind hides what the image has there, so of a prefix such as /usr only our own files are bound.
std::vector<fs::path> InstalledPaths() {
  const fs::path prefix = Installation::OfThisCommand().prefix;
  std::error_code error;
  if (std::distance(fs::directory_iterator(prefix / "bin", error), {}) == 1 &&
      !absl::StartsWith(prefix.native(), "/usr") && prefix.filename() != ".local")
    return {prefix};
  return {prefix / "lib/libranktap.so", prefix / "lib/ranktap", prefix / "libexec/ranktap"};
}

}  // namespace

Variables ForApptainer(const Variables& ours, const std::string& library) {
  std::vector<fs::path> paths = InstalledPaths();
  // A container does not start on a node that lacks one of these. A connection file elsewhere is
  // the sign of a home that nodes may lack.
  const std::string& home = ours.at("RANKTAP_HOME");
  const auto file = ours.find("RANKTAP_COLLECTOR");
  paths.emplace_back(file == ours.end() || file->second.starts_with(home + "/") ? home
                                                                                : file->second);
  // It still reads the names of its predecessor, but only where its own are not set.
  const char* name = Variable(kApptainerBinds).empty() && !Variable("SINGULARITY_BIND").empty()
                         ? "SINGULARITY_BIND"
                         : kApptainerBinds;
  std::string binds = Variable(name);
  for (const fs::path& path : paths) {
    std::error_code error;
    if (fs::exists(path, error) && path.native().find_first_of(",:") == std::string::npos &&
        !absl::StrContains("," + binds + ",", "," + path.string() + ","))
      absl::StrAppend(&binds, binds.empty() ? "" : ",", path.string());
  }
  Variables variables = {{name, binds}};
  if (!Variable(kPreload).empty()) variables[kPreload] = PreloadWith(Variable(kPreload), library);
  return variables;
}

void SpareWritableContainer(const Words& command, Variables& variables) {
  const auto apptainer = absl::c_find_if(command, [](const std::string& word) {
    return word.ends_with("apptainer") || word.ends_with("singularity");
  });
  const auto is_writable = [](const std::string& word) {
    return word == "-w" || word == "--writable";
  };
  if (std::none_of(apptainer, command.end(), is_writable)) return;
  variables.erase(kApptainerBinds);
  variables.erase("SINGULARITY_BIND");
}

Variables ForCleanApptainer(const Variables& ours, const std::string& library) {
  const std::string theirs = Variable(Variable(kPreload).empty() ? "LD_PRELOAD" : kPreload);
  Variables variables = {{kPreload, PreloadWith(theirs, library)}};
  for (const auto& [name, value] : ours) variables["APPTAINERENV_" + name] = value;
  return variables;
}

}  // namespace ranktap::cli
