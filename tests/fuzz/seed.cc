// Writes each target's seeds to FOLDER/TARGET/: seed FOLDER

#include "absl/strings/str_cat.h"
#include "core/os/system.h"
#include "tests/fuzz/targets.h"

int main(int argc, char** argv) {
  absl::Status status = argc == 2 ? absl::OkStatus() : absl::InvalidArgumentError("");
  for (const ranktap::fuzz::Target& target : ranktap::fuzz::Targets()) {
    if (!status.ok()) break;
    const auto folder = ranktap::fs::path(argv[1]) / target.name;
    status = ranktap::MakePrivateFolder(folder);
    for (int number = 0; const std::string& seed : target.seeds())
      status.Update(ranktap::ReplaceFile(folder / absl::StrCat("seed-", number++), seed));
  }
  return status.ok() ? 0 : 1;
}
