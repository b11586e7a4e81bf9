#include "client/agent/context.h"

#include <sys/utsname.h>

#include "absl/strings/str_replace.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

// Each is named in full, since even MPI's own variables hold keys and tokens.
constexpr std::string_view kVariables =
    // OpenMP.
    "OMP_NUM_THREADS OMP_PROC_BIND OMP_PLACES OMP_WAIT_POLICY OMP_SCHEDULE OMP_DYNAMIC "
    "OMP_MAX_ACTIVE_LEVELS OMP_THREAD_LIMIT OMP_STACKSIZE OMP_TARGET_OFFLOAD GOMP_CPU_AFFINITY "
    "GOMP_SPINCOUNT KMP_AFFINITY KMP_BLOCKTIME KMP_HW_SUBSET KMP_LIBRARY "
    // Mathematics.
    "OPENBLAS_NUM_THREADS OPENBLAS_CORETYPE GOTO_NUM_THREADS MKL_NUM_THREADS MKL_DYNAMIC MKL_CBWR "
    "MKL_THREADING_LAYER MKL_ENABLE_INSTRUCTIONS BLIS_NUM_THREADS FLEXIBLAS NUMEXPR_NUM_THREADS "
    "NUMBA_NUM_THREADS "
    // MPIs and networks.
    "OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_osc OMPI_MCA_coll OMPI_MCA_io "
    "OMPI_MCA_mpi_yield_when_idle OMPI_MCA_hwloc_base_binding_policy "
    "OMPI_MCA_rmaps_base_mapping_policy OMPI_MCA_coll_hcoll_enable OMPI_MCA_coll_ucc_enable "
    "OMPI_MCA_coll_tuned_use_dynamic_rules OMPI_MCA_btl_tcp_if_include "
    "OMPI_MCA_btl_vader_single_copy_mechanism PRTE_MCA_rmaps_default_mapping_policy "
    "PRTE_MCA_hwloc_default_binding_policy MPIR_CVAR_ASYNC_PROGRESS MPIR_CVAR_NOLOCAL "
    "MPIR_CVAR_ENABLE_GPU MPICH_ASYNC_PROGRESS MPICH_GPU_SUPPORT_ENABLED MPICH_MAX_THREAD_SAFETY "
    "MPICH_RANK_REORDER_METHOD MPICH_SMP_SINGLE_COPY_MODE MPICH_OFI_NIC_POLICY MPICH_MPIIO_HINTS "
    "I_MPI_FABRICS I_MPI_OFI_PROVIDER I_MPI_PIN I_MPI_PIN_DOMAIN I_MPI_PIN_ORDER "
    "I_MPI_PIN_PROCESSOR_LIST I_MPI_WAIT_MODE I_MPI_ASYNC_PROGRESS I_MPI_ADJUST_ALLREDUCE "
    "I_MPI_ADJUST_ALLTOALL I_MPI_ADJUST_BCAST I_MPI_OFFLOAD MV2_ENABLE_AFFINITY "
    "MV2_CPU_BINDING_POLICY MV2_USE_CUDA MVP_ENABLE_AFFINITY MVP_CPU_BINDING_POLICY UCX_TLS "
    "UCX_NET_DEVICES UCX_RNDV_THRESH UCX_RNDV_SCHEME FI_PROVIDER FI_MR_CACHE_MONITOR "
    "FI_CXI_RX_MATCH_MODE ROMIO_HINTS HDF5_USE_FILE_LOCKING "
    // GPUs.
    "CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_LAUNCH_BLOCKING "
    // The batch system.
    "SLURM_CPUS_PER_TASK SLURM_CPU_BIND_TYPE SLURM_DISTRIBUTION SLURM_JOB_PARTITION";

}  // namespace

void DescribeContext(const Environment& environment, v1::Job& job) {
  constexpr size_t kLongestValue = 4000;
  const auto set = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) (*job.mutable_context())[key] = ValidUtf8(value.substr(0, kLongestValue));
  };
  if (utsname system{}; uname(&system) == 0) set("kernel", system.release);
  set("modules", absl::StrReplaceAll(environment.Get("LOADEDMODULES"), {{":", " "}}));
  for (std::string_view listed : Split(kVariables, " ")) {
    const std::string name(listed);
    set(name, environment.Get(name.c_str()));
  }
}

}  // namespace ranktap::agent
