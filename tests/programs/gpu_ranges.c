// Annotated for NVIDIA's and AMD's tools, and not for ranktap. It prints what their calls return.

#include <mpi.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

// AMD's library is not there to link with.
__attribute__((weak)) int roctxRangePushA(const char* text);
__attribute__((weak)) int roctxRangePop(void);
__attribute__((weak)) void roctxMarkA(const char* text);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  nvtxDomainHandle_t library = nvtxDomainCreateA("library");
  nvtxEventAttributes_t kernel = {
      .version = NVTX_VERSION,
      .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
      .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
      .message.registered = nvtxDomainRegisterStringA(library, "kernel")};
  for (int step = 0; step < 3; ++step) {
    printf("%d\n", nvtxRangePushA("step"));
    nvtxDomainRangePushEx(library, &kernel);
    nvtxRangePushW(L"h\u00e4lo");
    MPI_Barrier(MPI_COMM_WORLD);
    nvtxRangePop();
    nvtxDomainRangePop(library);
    printf("%d\n", nvtxRangePop());
  }
  nvtxRangePop();  // One too many.
  nvtxMarkA("nvtx mark");
  if (roctxRangePushA != NULL) {
    roctxRangePushA("amd");
    roctxMarkA("roctx mark");
    roctxRangePop();
  }
  return MPI_Finalize();
}
