// Regions that spin, sleep, and take and give back memory. An argument is a list of gauges to add.

#include <ranktap.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { kBytes = 64 << 20 };

int main(int argc, char** argv) {
  if (argc > 1) printf("%d\n", ranktap_add_gauges(NULL, argv[1]));
  ranktap_begin("never ended");
  ranktap_begin("spin");
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;) {
  }
  ranktap_count_work(7, 3, 4);
  ranktap_end("spin");
  ranktap_begin("sleep");
  usleep(100000);
  ranktap_end("sleep");
  ranktap_begin("take");
  char* memory = mmap(NULL, 2 * kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(memory, 1, kBytes);
  ranktap_end("take");
  ranktap_begin("give");
  munmap(memory, 2 * kBytes);
  return ranktap_end("give");
}
