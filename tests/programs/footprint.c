// Prints what a program could notice of ranktap in its own process.

#include <dirent.h>
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static volatile sig_atomic_t child_signals;

static void OnChild(int signal) { child_signals += signal == SIGCHLD; }

static int CountEntries(const char* path) {
  DIR* folder = opendir(path);
  int count = 0;
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count;
}

static void PrintLinesOf(const char* path, const char* word) {
  FILE* file = fopen(path, "r");
  for (char line[1000]; fgets(line, sizeof line, file) != NULL;) {
    if (strstr(line, word) != NULL) fputs(line, stdout);
  }
  fclose(file);
}

int main(int argc, char** argv) {
  signal(SIGCHLD, OnChild);
  int level = 0;
  MPI_Init(&argc, &argv);
  MPI_Query_thread(&level);
  MPI_Barrier(MPI_COMM_WORLD);

  printf("thread level %d, threads %d, ", level, CountEntries("/proc/self/task"));
  printf("descriptors %d\n", CountEntries("/proc/self/fd"));
  printf("SIGCHLD %d, childless %d\n", child_signals,
         waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
  const char* masks[] = {"SigBlk", "SigIgn", "SigCgt"};
  for (int i = 0; i < 3; ++i) PrintLinesOf("/proc/self/status", masks[i]);
  const char* libraries[] = {"grpc", "protobuf", "absl"};
  for (int i = 0; i < 3; ++i) PrintLinesOf("/proc/self/maps", libraries[i]);
  return MPI_Finalize();
}
