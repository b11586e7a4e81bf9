// Small wrappers over the operating system, for the agent, the collector and the commands. Their
// errors name the file.

#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ranktap {

namespace fs = std::filesystem;

// "`what`: " and the text of errno, under the matching code.
absl::Status SystemError(absl::string_view what);

absl::StatusOr<std::string> ReadFile(const fs::path& path);
// Reads to the end, or fails naming `path`.
absl::StatusOr<std::string> ReadAll(int descriptor, const fs::path& path);
// Writes all of `bytes`, or fails naming `path`.
absl::Status WriteAll(int descriptor, absl::string_view bytes, const fs::path& path);
// Readers see the old contents or the new, never a part. The file is private to the user.
absl::Status ReplaceFile(const fs::path& path, absl::string_view contents);
// Waits until a file's contents, or a folder's names, are on disk.
absl::Status Sync(const fs::path& path);
// Fails, with the system's reason, if a small file cannot be written in the folder.
absl::Status CheckDiskHasRoom(const fs::path& folder);
// A new, empty file under TMPDIR or, if that fails, under /tmp. The caller removes it.
absl::StatusOr<fs::path> MakeTemporaryFile();
// Makes a folder that is private to the user, and its parents, and checks that it takes files.
absl::Status MakePrivateFolder(const fs::path& path);

// To the most that the user may have.
void RaiseDescriptorLimit();

// Where the running program is installed: the folder above its own.
fs::path InstalledPrefix();

// The variable's value, or empty.
std::string Variable(const char* name);
std::string HostName();
// RANKTAP_NODE, or else the host's name.
std::string NodeName();
std::string UserName();
// From the kernel's generator, so fit for secrets.
std::string RandomHex(size_t bytes);

}  // namespace ranktap
