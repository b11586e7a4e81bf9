// Asks which functions it has, as programs do that run on any MPI or on none.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#pragma weak MPI_Init
#pragma weak MPI_Finalize
#pragma weak MPI_Send_c
#pragma weak PMPI_Isendrecv
int MPI_Init(int*, char***);
int MPI_Finalize(void);
int MPI_Send_c(void);
int PMPI_Isendrecv(void);

static void Show(void) {
  printf("%d %d %d %d\n", MPI_Init != NULL, MPI_Send_c != NULL, PMPI_Isendrecv != NULL,
         dlsym(RTLD_DEFAULT, "MPI_Session_init") != NULL && MPI_Init != NULL);
  fflush(stdout);
}

int main(void) {
#ifndef OPENED_LATE
  Show();
#endif
  if (MPI_Init == NULL) return 0;
  MPI_Init(NULL, NULL);
  Show();
  return MPI_Finalize();
}
