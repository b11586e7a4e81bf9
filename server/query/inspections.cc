#include "core/os/status.h"
#include "core/text/text.h"
#include "server/diagnose/call_tree.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"

namespace ranktap::query {
namespace {

// What a sample's own figures show that it lacks; or empty.
std::string ShortfallOf(const v1::CallTree& sample) {
  if (sample.inspection().kind() != v1::Inspection::SAMPLE || sample.ranks() == 0) return "";
  if (sample.count() == 0)
    return sample.caveats().empty()
               ? "No sample came, since the ranks slept or were in the kernel all that time."
               : "";
  if (10 * sample.time_ns() >= 9 * sample.cpu_time_ns()) return "";
  return absl::StrCat(
      "The samples stand for ", FormatShare(sample.time_ns(), sample.cpu_time_ns()),
      " of the CPU time. The rest was in the kernel, or in threads that were not sampled.");
}

}  // namespace

absl::StatusOr<v1::ListInspectionsResponse> ListInspections(
    store::Store& store, const v1::ListInspectionsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 100, 100));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  return store.Read([&](store::Tables& tables) {
    return PageOf(tables.ListInspections(job.id()), size, request.page_token(),
                  &v1::ListInspectionsResponse::add_inspections);
  });
}

absl::StatusOr<v1::CallTree> GetCallTree(store::Store& store,
                                         const v1::GetCallTreeRequest& request) {
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(
      const v1::Inspection inspection,
      store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::Inspection> {
        for (v1::Inspection& each : tables.ListInspections(job.id())) {
          if (each.id() == request.inspection()) return std::move(each);
        }
        return absl::NotFoundError(absl::StrCat("inspection: job ", job.id(),
                                                " keeps none with the id ", request.inspection()));
      }));
  diagnose::CallTree merged(request.ranks());
  RETURN_IF_ERROR(
      store::ForEachAnswer(store, job.id(), inspection.id(), [&](const v1::Stacks& stacks) {
        merged.Add(stacks);
        return absl::OkStatus();
      }));
  v1::CallTree tree = merged.Encode();
  *tree.mutable_inspection() = inspection;
  if (const std::string text = ShortfallOf(tree); !text.empty()) tree.add_caveats()->set_text(text);
  return tree;
}

}  // namespace ranktap::query
