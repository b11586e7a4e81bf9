#include "client/record/notice.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "client/record/launcher.h"
#include "client/record/pages.h"

namespace ranktap::record {

void Notice(const char* format, ...) {
  const ErrnoKeeper keeper;
  char line[600] = "ranktap: ";
  const size_t prefix = std::strlen(line);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
  va_end(arguments);
  const size_t size = std::strlen(line);
  std::replace_if(
      line, line + size, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  line[size] = '\n';

  // A closed pipe or a file-size limit answers a write with a signal that would end the program.
  sigset_t fatal;
  sigset_t before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  const timespec at_once{};
  if (write(STDERR_FILENO, line, size + 1) < 0) sigtimedwait(&fatal, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void NoticeForJob(const char* text) {
  if (LauncherRank() <= 0) Notice("%s", text);
}

}  // namespace ranktap::record
