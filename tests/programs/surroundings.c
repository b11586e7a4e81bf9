// Treats its process, or MPI, in the way that the argument names.

#include <locale.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)

static void Spawn(char** command) {
  int value = 0;
  MPI_Comm children;
  MPI_Comm_spawn(command[0], command + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                 MPI_ERRCODES_IGNORE);
  for (int child = 0; child < 2; ++child) MPI_Send(&value, 1, MPI_INT, child, 0, children);
  MPI_Comm_disconnect(&children);
}

int main(int argc, char** argv) {
  if (IS("unruly")) closefrom(3 + (getenv("PMI_FD") != NULL) * 1000);
  MPI_Init(&argc, &argv);
  if (IS("spawn")) Spawn(argv + 2);
  if (IS("child")) {
    int value = 0;
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&parent);
  }
  if (IS("unruly") && (setlocale(LC_ALL, "C.UTF-8") == NULL || chdir("/") != 0 || clearenv() != 0))
    return 1;
  if (!IS("idle")) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  if (IS("unruly")) closefrom(3);
  // In one write, since MPICH unbuffers stdout and the ranks share it.
  return write(STDOUT_FILENO, "done\n", 5) != 5;
}
