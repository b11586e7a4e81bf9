#include "server/daemon/lease.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/os/status.h"

namespace ranktap {
namespace {

fs::path FileOf(const fs::path& folder, int64_t number) { return folder / absl::StrCat(number); }

// Always holds zero, which is no lease.
std::set<int64_t> NumbersIn(const fs::path& folder) {
  std::set<int64_t> numbers = {0};
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (int64_t number = 0; absl::SimpleAtoi(entry->path().filename().string(), &number))
      numbers.insert(number);
  }
  return numbers;
}

int64_t Highest(const fs::path& folder) { return *NumbersIn(folder).rbegin(); }

// The time by the clock that stamps the folder's files, which may be a file server's.
absl::Time NowIn(const fs::path& folder) {
  const Descriptor file(open((folder / "clock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  struct stat status {};
  const bool stamped = futimens(*file, nullptr) == 0 && fstat(*file, &status) == 0;
  return stamped ? absl::TimeFromTimespec(status.st_mtim) : absl::Now();
}

// A lease holds its host's name and, on a second line, its process id.
std::optional<Lease::Owner> HolderOf(const fs::path& folder, int64_t number) {
  const fs::path path = FileOf(folder, number);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::pair<std::string, std::string> lines =
      absl::StrSplit(ReadFile(path).value_or(""), '\n');
  Lease::Owner owner = {lines.first, std::atoi(lines.second.c_str())};
  struct stat status {};
  if (owner.host.empty() || fstat(*file, &status) != 0) return std::nullopt;
  if (owner.host == HostName()) {
    if (flock(*file, LOCK_SH | LOCK_NB) == 0) return std::nullopt;
    if (errno == EWOULDBLOCK) return owner;
  }
  if (NowIn(folder) - absl::TimeFromTimespec(status.st_mtim) > Lease::kExpiresAfter)
    return std::nullopt;
  return owner;
}

}  // namespace

std::string Lease::Owner::Where() const {
  return absl::StrCat("on ", host, pid == 0 ? "" : absl::StrCat(" (process ", pid, ")"));
}

std::optional<Lease::Owner> Lease::Holder(const Home& home) {
  return HolderOf(home.leases(), Highest(home.leases()));
}

absl::StatusOr<Lease> Lease::Take(const Home& home) {
  const fs::path folder = home.leases();
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  // Written and locked before it gets its number, so that nobody sees it half made.
  const fs::path draft = folder / ("draft-" + RandomHex(4));
  Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return SystemError(absl::StrCat("cannot write in ", folder.string()));
  const absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  flock(*file, LOCK_EX);  // Where locks are refused, a lease lasts until it expires.
  RETURN_IF_ERROR(WriteAll(*file, absl::StrCat(HostName(), "\n", getpid()), draft));
  if (fsync(*file) != 0) return SystemError(absl::StrCat("cannot write in ", folder.string()));

  for (;;) {
    const int64_t last = Highest(folder);
    if (const auto owner = HolderOf(folder, last)) {
      return absl::AlreadyExistsError(absl::StrCat("a collector on ", owner->host, " already owns ",
                                                   home.path.string(), "; `ranktap stop` ends it"));
    }
    if (link(draft.c_str(), FileOf(folder, last + 1).c_str()) != 0) {
      if (errno == EEXIST) continue;
      return SystemError(absl::StrCat("cannot take a lease in ", folder.string()));
    }
    // A slow contender can make a number again that has been used and cleared away.
    const std::set<int64_t> numbers = NumbersIn(folder);
    if (*numbers.rbegin() > last + 1) continue;
    for (int64_t number : numbers) {
      if (number <= last) unlink(FileOf(folder, number).c_str());
    }
    return Lease(folder, last + 1, std::move(file));
  }
}

bool Lease::Renew() const {
  futimens(*file_, nullptr);
  return Highest(folder_) == number_;
}

// The file stays, empty, so that its number is not used again.
void Lease::Release() {
  if (ftruncate(*file_, 0) == 0) file_ = Descriptor();
}

}  // namespace ranktap
