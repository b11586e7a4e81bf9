#include "cli/rpc/save.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/terminal.h"
#include "core/os/descriptor.h"
#include "core/os/status.h"
#include "server/export/formats.h"
#include "server/export/hdf5_file.h"

namespace ranktap::cli {
namespace {

// Removes a file when it goes, or when a signal ends the process before that.
class Draft {
 public:
  explicit Draft(std::string path) : path_(std::move(path)) {
    current_ = path_.c_str();
    for (int signal : {SIGINT, SIGTERM, SIGHUP, kGiveUpSignal}) {
      before_[signal] = std::signal(signal, OnSignal);
      if (before_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    before_[SIGXFSZ] = std::signal(SIGXFSZ, SIG_IGN);
  }
  ~Draft() {
    unlink(path_.c_str());
    for (const auto& [signal, handler] : before_) std::signal(signal, handler);
  }

  const char* path() const { return path_.c_str(); }

 private:
  static void OnSignal(int signal) {
    unlink(current_);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static inline std::atomic<const char*> current_;
  const std::string path_;
  std::map<int, void (*)(int)> before_;
};

// The collector names the request's field, and the user knows a flag of that name.
absl::Status OfFlag(const absl::Status& status) {
  const bool is_flag = absl::StartsWith(status.message(), "format: ") ||
                       absl::StartsWith(status.message(), "table: ");
  return is_flag ? absl::Status(status.code(), absl::StrCat("--", status.message())) : status;
}

absl::Status CannotWrite(const fs::path& path) {
  return SystemError(absl::StrCat("cannot write ", path.string()));
}

absl::Status Pour(const Client& client, const v1::ExportJobRequest& request, int file,
                  const fs::path& name) {
  Progress progress("exporting");
  const bool shows_progress = isatty(file) == 0;
  RETURN_IF_ERROR(OfFlag(client.ExportJob(request, [&](const v1::ExportJobResponse& piece) {
    if (shows_progress) progress.Show(piece.progress());
    return WriteAll(file, piece.data(), name);
  })));
  return Descriptor(dup(file)).Close() ? absl::OkStatus() : CannotWrite(name);
}

// Makes the file whole by `fill(descriptor)`, and only then puts it in the place of any that was
// there, or that a link there leads to.
absl::Status Replace(const fs::path& path, absl::FunctionRef<absl::Status(int)> fill) {
  std::error_code error;
  fs::path target = path;
  for (int links = 0; links < 40 && fs::is_symlink(target, error); ++links)
    target = target.parent_path() / fs::read_symlink(target, error);
  const Draft draft(target.parent_path() / absl::StrCat(".ranktap-", RandomHex(4), ".part"));
  const Descriptor file(open(draft.path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return CannotWrite(path);
  if (struct stat old{}; stat(path.c_str(), &old) == 0) fchmod(*file, old.st_mode);
  RETURN_IF_ERROR(fill(*file));
  return fsync(*file) == 0 && rename(draft.path(), target.c_str()) == 0 ? absl::OkStatus()
                                                                        : CannotWrite(path);
}

// Loupe's reader wants the names of NAME.h5 in NAME.sym. They are taken from the saved file, since
// a second export of a running job could number them differently.
absl::Status SaveSymbolsOf(const fs::path& hdf5) {
  const auto names = exporting::Hdf5File::TextsIn(hdf5.c_str(), "symbols");
  if (!names) return absl::DataLossError(absl::StrCat("cannot read ", hdf5.string(), " back"));
  std::string lines;
  for (size_t id = 0; id < names->size(); ++id)
    absl::StrAppend(&lines, id, "\t", (*names)[id], "\n");
  const bool is_usual = hdf5.extension() == ".h5" || hdf5.extension() == ".hdf5";
  const fs::path path = (is_usual ? fs::path(hdf5).replace_extension() : hdf5).string() + ".sym";
  // Programs' debug symbols go by such names too.
  std::string start;
  if (std::ifstream old(path);
      old.read(start.assign(2, '\0').data(), 2).gcount() > 0 && start != "0\t") {
    Say(absl::StrCat(path.string(),
                     " is something else, and is left as it is; Loupe's reader cannot open ",
                     hdf5.string()));
    return absl::OkStatus();
  }
  return Replace(path, [&](int file) { return WriteAll(file, lines, path); });
}

}  // namespace

absl::StatusOr<Destination> Destination::Of(fs::path path, const std::string& format,
                                            std::string table) {
  if (std::error_code error; !path.has_filename() || fs::is_directory(path, error))
    return absl::InvalidArgumentError(
        absl::StrCat("--output: \"", path.string(), "\" is not the name of a file"));
  const bool is_csv = format.empty() && !table.empty() && !path.has_extension();
  const absl::StatusOr<exporting::Format> found =
      is_csv || !format.empty() ? exporting::FormatNamed(is_csv ? "csv" : format)
                                : exporting::FormatOfFile(path);
  RETURN_IF_ERROR(OfFlag(found.status()));
  if (found->is_binary && path == "-" && isatty(STDOUT_FILENO) != 0)
    return absl::InvalidArgumentError(
        absl::StrCat(found->name, " is not for a terminal; give -o FILE"));
  absl::StripAsciiWhitespace(&table);
  return Destination{std::move(path), found->name, absl::AsciiStrToLower(table)};
}

absl::Status Destination::Save(const Client& client, const std::string& job) const {
  v1::ExportJobRequest request;
  request.set_job(job);
  request.set_format(format);
  request.set_table(ValidUtf8(table));
  if (path == "-") return Pour(client, request, STDOUT_FILENO, "stdout");

  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  // As by /dev/stdout. Replacing a log would lose what it holds.
  for (int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (struct stat open{}; exists && fstat(stream, &open) == 0 && open.st_dev == old.st_dev &&
                            open.st_ino == old.st_ino)
      return Pour(client, request, stream, path);
  }
  // A device or a pipe cannot be replaced, and is written as it is.
  if (exists && !S_ISREG(old.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file ? Pour(client, request, *file, path) : CannotWrite(path);
  }
  RETURN_IF_ERROR(Replace(path, [&](int file) { return Pour(client, request, file, path); }));
  return format == "hdf5" ? SaveSymbolsOf(path) : absl::OkStatus();
}

}  // namespace ranktap::cli
