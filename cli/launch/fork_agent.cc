#include "cli/launch/fork_agent.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/os/sanitizer.h"
#include "core/os/system.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

// Open MPI splits this at spaces, and may pass it through any number of shells in double quotes.
// Its version 5 cuts it at an equals sign. So it has tabs for spaces, and no dollar, double quote
// or equals sign: the octal spells `exec "$0" "$@"`, for a rank that the script does not reach. -p
// keeps bash from reading start-up files.
constexpr char kForkAgent[] =
    "/bin/bash --norc -pc "
    ".\t<(printenv\tOMPI_RANKTAP_SCRIPT||printf\t'exec\\40\\42\\0440\\42\\40\\42\\44@\\42')";

// The program is sought as mpirun seeks it, and inherits no child or descriptor of the script's.
// The library's place in LD_PRELOAD is that of PreloadWith().
constexpr char kScript[] = R"sh(
wait $! 2>/dev/null; eval "exec ${BASH_SOURCE##*/}<&-";
case :${PYTHONPATH-}: in *:"$ranktap_python":*) ;; *) export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$ranktap_python ;; esac;
ranktap_error=$(LD_PRELOAD=$ranktap_library /bin/true 2>&1);
if [ -z "$ranktap_error" ]; then
  case :${LD_PRELOAD-}: in :"$ranktap_library":*) ;; *[:/\ ]libmpi*) export LD_PRELOAD=$ranktap_library:$LD_PRELOAD ;;
    *:"$ranktap_library":*) ;; *) export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$ranktap_library ;; esac;
  case ${ASAN_OPTIONS-} in *"$ranktap_asan"*) ;; *) export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}$ranktap_asan ;; esac;
elif [ "${OMPI_COMM_WORLD_LOCAL_RANK-0}" = 0 ]; then
  echo "ranktap: $HOSTNAME is not measured: it cannot load $ranktap_library" >&2;
fi;
exec -a "$0" "$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:. type -P -- "$0" || echo "$0")" "$@"
)sh";

}  // namespace

Variables ForkAgentVariables(const Variables& ours, const std::string& library,
                             const std::string& python) {
  if (access("/bin/bash", X_OK) != 0) return {};
  std::string script =
      absl::StrCat("ranktap_library=", ShellLine({library}),
                   "; ranktap_python=", ShellLine({python}), "; ranktap_asan=", kAsanOption, ";");
  // What the rank has been given already, by a script or by -x, stands.
  for (const auto& [name, value] : ours) {
    absl::StrAppend(&script, " [ -n \"${", name, "+set}\" ] || export ", name, "=",
                    ShellLine({value}), ";");
  }
  Variables variables = {
      {"OMPI_RANKTAP_SCRIPT", script + absl::StrReplaceAll(kScript, {{"\n", " "}})}};
  for (const char* name : {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"}) {
    const std::string theirs = Variable(name);
    variables[name] = absl::StartsWith(theirs, kForkAgent)
                          ? theirs
                          : absl::StrCat(kForkAgent, theirs.empty() ? "" : " ", theirs);
  }
  return variables;
}

}  // namespace ranktap::cli
