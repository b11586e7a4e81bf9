#include "client/agent/proc/open_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

using enum FileCall::Subject;

// The C library's open() and stat() make the calls that take a folder first.
constexpr FileCall kFileCalls[] = {
    {"read", SYS_read, kDescriptor},
    {"write", SYS_write, kDescriptor},
    {"pread", SYS_pread64, kDescriptor},
    {"pwrite", SYS_pwrite64, kDescriptor},
    {"readv", SYS_readv, kDescriptor},
    {"writev", SYS_writev, kDescriptor},
    {"preadv", SYS_preadv, kDescriptor},
    {"pwritev", SYS_pwritev, kDescriptor},
    {"preadv2", SYS_preadv2, kDescriptor},
    {"pwritev2", SYS_pwritev2, kDescriptor},
    {"lseek", SYS_lseek, kDescriptor},
    {"llseek", SYS_lseek, kDescriptor},
    {"fsync", SYS_fsync, kDescriptor},
    {"fdatasync", SYS_fdatasync, kDescriptor},
    {"syncfs", SYS_syncfs, kDescriptor},
    {"sync_file_range", SYS_sync_file_range, kDescriptor},
    {"ftruncate", SYS_ftruncate, kDescriptor},
    {"fallocate", SYS_fallocate, kDescriptor},
    {"posix_fallocate", SYS_fallocate, kDescriptor},
    {"flock", SYS_flock, kDescriptor},
    {"fcntl", SYS_fcntl, kDescriptor},
    {"fstat", SYS_fstat, kDescriptor},
    {"getdents", SYS_getdents64, kDescriptor},
    {"sendfile", SYS_sendfile, kDescriptor},
    {"copy_file_range", SYS_copy_file_range, kDescriptor},
    {"close", SYS_close, kDescriptor},
    {"open", SYS_openat, kSecondPath},
    {"openat", SYS_openat, kSecondPath},
    {"fstatat", SYS_newfstatat, kSecondPath},
    {"statx", SYS_statx, kSecondPath},
    {"unlinkat", SYS_unlinkat, kSecondPath},
    {"renameat", SYS_renameat, kSecondPath},
    {"", SYS_open, kFirstPath},
    {"", SYS_stat, kFirstPath},
    {"", SYS_lstat, kFirstPath},
    {"creat", SYS_creat, kFirstPath},
    {"access", SYS_access, kFirstPath},
    {"unlink", SYS_unlink, kFirstPath},
    {"rename", SYS_rename, kFirstPath},
    {"mkdir", SYS_mkdir, kFirstPath},
    {"truncate", SYS_truncate, kFirstPath},
    {"sync", SYS_sync, kUntold},
    {"msync", SYS_msync, kUntold},
    {"io_getevents", SYS_io_getevents, kUntold},
};

bool IsOfKernel(const std::string& path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/") || path.starts_with("/memfd:") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

// A network file system answers this from what it already knows.
bool IsStream(const std::string& path) {
  struct statx status {};
  return statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
         !S_ISREG(status.stx_mode) && !S_ISDIR(status.stx_mode);
}

}  // namespace

const FileCall* FileCall::Numbered(int number) {
  const auto* found = std::ranges::find(kFileCalls, number, &FileCall::number);
  return found == std::end(kFileCalls) ? nullptr : found;
}

const FileCall* FileCall::Named(std::string_view name) {
  const auto* found = std::ranges::find(kFileCalls, name, &FileCall::name);
  return name.empty() || found == std::end(kFileCalls) ? nullptr : found;
}

FileName OpenFiles::Of(const FileCall& call, std::array<uint64_t, 2> arguments, absl::Time now) {
  if (call.subject == kUntold) return kUnknownFile;
  if (call.subject != kDescriptor) return AtPath(arguments[call.subject == kFirstPath ? 0 : 1]);
  FileName name = Behind(static_cast<int>(arguments[0]));
  if (!name) saw_stream_at_ = now;
  return name;
}

FileName OpenFiles::Behind(int descriptor) const {
  const std::string link = absl::StrCat("/proc/", process_.pid(), "/fd/", descriptor);
  std::error_code error;
  const std::string path = fs::read_symlink(link, error);
  if (error) return kUnknownFile;  // It is closed, or being closed.
  return !path.starts_with('/') || IsOfKernel(path) || IsStream(link) ? FileName() : path;
}

// To open a named pipe is to wait for its other end, but only the file system could tell that.
FileName OpenFiles::AtPath(uint64_t address) const {
  const std::string given = process_.ReadMemory(address, PATH_MAX).value_or("").c_str();
  if (given.empty()) return kUnknownFile;
  std::error_code error;
  const std::string process = absl::StrCat("/proc/", process_.pid());
  const std::string path = (fs::read_symlink(process + "/cwd", error) / given).lexically_normal();
  const bool awaits_pipe = process_.WaitChannel() == "wait_for_partner";
  return IsOfKernel(path) || awaits_pipe ? FileName() : path;
}

FileName OpenFiles::Guess(const IoCounts& io, absl::Time now) {
  constexpr int kMostDescriptors = 512;
  constexpr uint64_t kTellingBytes = 64 << 10;
  if (now - guessed_at_ < absl::Milliseconds(100)) return guess_;
  guessed_at_ = now;
  const IoCounts before = std::exchange(guessed_io_, io);
  const auto earlier = std::exchange(positions_, {});
  std::pair<uint64_t, std::string> most_moved;
  std::vector<std::string> unmoved;  // pread and pwrite leave a file's position at zero.
  const std::string process = absl::StrCat("/proc/", process_.pid());
  std::error_code error;
  int count = 0;
  for (fs::directory_iterator entry(process + "/fd", error), end;
       !error && entry != end && ++count <= kMostDescriptors; entry.increment(error)) {
    const int descriptor = std::atoi(entry->path().filename().c_str());
    const FileName name = Behind(descriptor);
    if (!name || *name == kUnknownFile) continue;
    const std::string about = ReadFile(absl::StrCat(process, "/fdinfo/", descriptor)).value_or("");
    const uint64_t position = positions_[{descriptor, *name}] = NumberAfter(about, "pos:");
    const auto known = earlier.find({descriptor, *name});
    const uint64_t last = known == earlier.end() ? 0 : known->second;
    most_moved = std::max(most_moved, {std::max(position, last) - std::min(position, last), *name});
    const bool is_shared_memory = name->ends_with(" (deleted)");
    if (position == 0 && descriptor > STDERR_FILENO && !is_shared_memory) unmoved.push_back(*name);
  }
  const uint64_t telling = std::min((io.bytes() - before.bytes()) / 4, kTellingBytes);
  if (most_moved.first > telling) return guess_ = most_moved.second;
  const bool is_stored = io.stored_bytes - before.stored_bytes > telling;
  if (!is_stored && (positions_.empty() || now - saw_stream_at_ < absl::Seconds(2)))
    return guess_ = std::nullopt;
  return guess_ = unmoved.size() == 1 ? unmoved[0] : kUnknownFile;
}

}  // namespace ranktap::agent
