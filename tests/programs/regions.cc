// Uses regions without MPI, in the way that the argument names.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ranktap.hpp>
#include <string>
#include <thread>

namespace {

void Scopes() {
  RANKTAP_SCOPE("outer");
  for (const char* name : {"a", "b", "a"}) {
    RANKTAP_SCOPE(name);
    RANKTAP_SCOPE(std::string(name) + "!");
  }
}

// One address for several names, and one name in several places.
void Addresses() {
  static char buffer[2] = "";
  const char* literal = "literal";
  for (int i = 0; i < 10; ++i) {
    for (const char letter : {'x', 'x', 'y'}) {
      buffer[0] = letter;
      ranktap_begin(buffer);
      ranktap_begin(literal);
      ranktap_end(literal);
      ranktap_end(buffer);
    }
    for (const size_t size : {3, 3, 3, 7}) {
      ranktap_begin_padded(nullptr, literal, size);
      if (ranktap_end_padded(nullptr, literal, 2) == RANKTAP_OK) std::abort();
      ranktap_end_padded(nullptr, literal, size);
    }
  }
}

void HostileNames() {
  for (const char* name : {"<img src=x onerror=alert(1)>", "\x1b[31mred\n", "\"quoted\\", "\xff",
                           "\xfe", "x,y;z/w", "=1+1", "größe"}) {
    RANKTAP_SCOPE(name);
  }
  for (const char* last : {"a", "b"}) RANKTAP_SCOPE(std::string(299, 'n') + last);
}

void Misuse() {
  for (int i = 0; i < 1000; ++i) {
    ranktap_begin("a");
    ranktap_begin("b");
    const int misnested = ranktap_end("a");
    const int stranger = ranktap_end("c");
    if (i == 0)
      std::printf("%d %d %d %d\n", misnested, stranger, ranktap_begin(nullptr), ranktap_end(""));
  }
  RANKTAP_SCOPE("later");
}

void PassingThreads() {
  for (int i = 0; i < 20000; ++i) std::thread([] { RANKTAP_SCOPE("brief"); }).join();
}

void Team() {
  RANKTAP_SCOPE("solve");
#pragma omp parallel num_threads(4)
  {
    RANKTAP_SCOPE("kernel");
    usleep(100000);
  }
}

void Fork() {
  RANKTAP_SCOPE("parent");
  if (fork() == 0) {
    RANKTAP_SCOPE("child");
    return;
  }
  wait(nullptr);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string use = argv[1];
  if (use == "scopes") Scopes();
  if (use == "addresses") Addresses();
  if (use == "names") HostileNames();
  if (use == "misuse") Misuse();
  if (use == "threads") PassingThreads();
  if (use == "team") Team();
  if (use == "fork") Fork();
}
