#include "server/diagnose/scene.h"

#include "core/os/status.h"
#include "server/diagnose/findings.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

namespace ranktap::query {

absl::StatusOr<std::map<int, v1::Scene>> ScenesOf(store::Store& store, const v1::Job& job) {
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<std::map<int, v1::Scene>> {
    const v1::Diagnosis diagnosis = tables.GetDiagnosis(job.id());
    return std::map<int, v1::Scene>(diagnosis.scenes().begin(), diagnosis.scenes().end());
  });
}

absl::StatusOr<v1::Scene> GetScene(store::Store& store, const v1::GetSceneRequest& request) {
  ASSIGN_OR_RETURN(v1::Job job, GetJob(store, request.job()));
  if (request.finding() != 0) {
    ASSIGN_OR_RETURN(auto scenes, ScenesOf(store, job));
    return scenes[request.finding()];
  }
  diagnose::JobFacts known{std::move(job)};
  v1::Diagnosis diagnosis;
  RETURN_IF_ERROR(store.Read([&](store::Tables& tables) {
    known.ranks = store::ReadBriefs(tables, known.job);
    known.nodes = diagnose::NodesOf(tables, known.job);
    known.paths = tables.GetPaths(known.job.id());
    diagnosis = tables.GetDiagnosis(known.job.id());
    return absl::OkStatus();
  }));
  return diagnose::SceneOf(known, diagnose::Ranked(diagnosis));
}

}  // namespace ranktap::query
