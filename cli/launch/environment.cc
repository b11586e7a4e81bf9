#include "cli/launch/environment.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "core/hash.h"
#include "core/status.h"
#include "core/text.h"

namespace ranktap::cli {
namespace {

// A path to the library that LD_PRELOAD can hold.
absl::StatusOr<fs::path> FindLibrary(const fs::path& home) {
  std::error_code error;
  fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "lib";
  if (access((folder / "libranktap.so").c_str(), R_OK) != 0) {
    return SystemError(absl::StrCat("cannot read ", (folder / "libranktap.so").string()));
  }
  // It splits at spaces and colons, and knows no quoting.
  const auto is_plain = [](const fs::path& path) {
    return path.native().find_first_of(" :") == std::string::npos;
  };
  if (!is_plain(folder)) {
    const fs::path link = home / absl::StrCat("lib-", absl::Hex(Hash(folder.native())));
    if (!is_plain(link))
      return absl::FailedPreconditionError(
          "LD_PRELOAD cannot hold a path with a space or colon; set RANKTAP_HOME to one without");
    fs::create_directory_symlink(folder, link, error);
    folder = link;
  }
  return folder / "libranktap.so";
}

}  // namespace

absl::StatusOr<Launch> PlanLaunch(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const fs::path library, FindLibrary(invocation.settings.home));
  Launch launch{invocation.operands, invocation.variables};
  // The user's own preloads keep their place in front: a sanitizer's runtime insists on it.
  const std::string theirs = Variable("LD_PRELOAD");
  launch.variables["LD_PRELOAD"] =
      absl::StrCat(theirs, theirs.empty() ? "" : ":", library.string());
  launch.variables["RANKTAP_HOME"] = invocation.settings.home;
  launch.variables["RANKTAP_COMMAND"] = ShellLine(invocation.operands).substr(0, 2000);
  launch.variables[kRunIdVariable] = RandomHex(8);
  return launch;
}

}  // namespace ranktap::cli
