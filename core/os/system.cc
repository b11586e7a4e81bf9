#include "core/os/system.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/os/descriptor.h"
#include "core/os/variables.h"
#include "core/text/text.h"

namespace ranktap {

absl::Status SystemError(absl::string_view what) { return absl::ErrnoToStatus(errno, what); }

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError(absl::StrCat("cannot read ", path.string()));
  return ReadAll(*file, path);
}

absl::StatusOr<std::string> ReadAll(int descriptor, const fs::path& path) {
  std::string contents;
  char buffer[16384];
  ssize_t size = 0;
  while ((size = read(descriptor, buffer, sizeof buffer)) > 0) {
    contents.append(buffer, size);
    if (contents.size() > 16 << 20)
      return absl::OutOfRangeError(path.string() + " is over 16 MiB, so it is not the file meant");
  }
  if (size < 0) return SystemError(absl::StrCat("cannot read ", path.string()));
  return contents;
}

absl::Status WriteAll(int descriptor, absl::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t size = write(descriptor, bytes.data(), bytes.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return SystemError(absl::StrCat("cannot write ", path.string()));
    bytes.remove_prefix(size);
  }
  return absl::OkStatus();
}

absl::Status ReplaceFile(const fs::path& path, absl::string_view contents) {
  const std::string draft = absl::StrCat(path.string(), ".", RandomHex(4), ".part");
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const auto failure = [&] { return SystemError(absl::StrCat("cannot write ", path.string())); };
  if (!file) return failure();
  absl::Status status = WriteAll(*file, contents, path);
  if (status.ok() && (fsync(*file) != 0 || rename(draft.c_str(), path.c_str()) != 0)) {
    status = failure();
  }
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status Sync(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (file && (fsync(*file) == 0 || errno == EINVAL)) return absl::OkStatus();
  return SystemError(absl::StrCat("cannot write ", path.string()));
}

absl::Status CheckDiskHasRoom(const fs::path& folder) {
  const fs::path probe = folder / absl::StrCat(RandomHex(4), ".part");
  Descriptor file(open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const bool has_room =
      file && WriteAll(*file, std::string(32 << 10, 'x'), probe).ok() && file.Close();
  absl::Status status =
      has_room ? absl::OkStatus() : SystemError(absl::StrCat("cannot write in ", folder.string()));
  unlink(probe.c_str());
  return status;
}

absl::StatusOr<fs::path> MakeTemporaryFile() {
  for (const std::string& folder : {Variable("TMPDIR"), std::string("/tmp")}) {
    std::string path = folder + "/ranktap-XXXXXX";
    if (!folder.empty() && Descriptor(mkostemp(path.data(), O_CLOEXEC))) return path;
  }
  return SystemError("cannot make a temporary file in /tmp");
}

absl::Status MakePrivateFolder(const fs::path& path) {
  fs::path made;
  for (const fs::path& step : path) {
    made /= step;
    if (access(made.c_str(), F_OK) != 0 && mkdir(made.c_str(), 0700) != 0 && errno != EEXIST) {
      return SystemError(absl::StrCat("cannot make ", path.string()));
    }
  }
  if (access((path / ".").c_str(), W_OK) != 0) {
    return SystemError(absl::StrCat("cannot write in ", path.string()));
  }
  return absl::OkStatus();
}

void RaiseDescriptorLimit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

fs::path InstalledPrefix() {
  std::error_code error;
  return fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HostName() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string NodeName() {
  const std::string name = Variable(kNodeVariable);
  return ValidUtf8(name.empty() ? HostName() : name);
}

std::string UserName() {
  // No directory service is asked: it may be slow, and every node would ask it.
  for (const char* variable : {"USER", "LOGNAME", "SLURM_JOB_USER"}) {
    if (std::string name = Variable(variable); !name.empty()) return name;
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> users(std::fopen("/etc/passwd", "re"), std::fclose);
  while (const passwd* user = users == nullptr ? nullptr : fgetpwent(users.get())) {
    if (user->pw_uid == getuid()) return user->pw_name;
  }
  return absl::StrCat(getuid());
}

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  if (getentropy(random.data(), bytes) != 0) std::abort();
  return absl::BytesToHexString(random);
}

}  // namespace ranktap
