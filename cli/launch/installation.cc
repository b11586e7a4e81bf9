#include "cli/launch/installation.h"

#include "absl/strings/str_cat.h"
#include "core/model/hash.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"

namespace ranktap::cli {

absl::StatusOr<fs::path> Installation::Preload(const fs::path& home) const {
  // It splits at spaces and colons, and knows no quoting.
  const auto is_plain = [](const fs::path& path) {
    return path.native().find_first_of(" :") == std::string::npos;
  };
  fs::path folder = prefix / "lib";
  if (!is_plain(folder)) {
    const fs::path link = home / absl::StrCat("lib-", absl::Hex(Hash(folder.native())));
    if (!is_plain(link))
      return absl::FailedPreconditionError(
          "LD_PRELOAD cannot hold a path with a space or colon; set RANKTAP_HOME to one without");
    std::error_code exists_already;
    fs::create_directory_symlink(folder, link, exists_already);
    folder = link;
  }
  // A preload that needs a newer libc would stop every program.
  fs::path library = folder / "libranktap.so";
  const auto complaint =
      OutputOf({"/bin/true"}, absl::Seconds(30), {{"LD_PRELOAD=" + library.string()}});
  if (complaint.ok() && complaint->empty()) return library;
  return absl::FailedPreconditionError(
      absl::StrCat(HostName(), " cannot load ", library.string(), ": ",
                   complaint.ok() ? *complaint : complaint.status().message()));
}

}  // namespace ranktap::cli
