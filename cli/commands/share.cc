#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/flags/options.h"
#include "cli/report/words.h"
#include "cli/rpc/archives.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Share(const Invocation& invocation) {
  v1::CreateTokenRequest request;
  request.set_job(ValidUtf8(invocation.job().empty() ? " " : invocation.job()));
  ASSIGN_OR_RETURN(const int64_t lifetime_ns, LifetimeAsked(invocation));
  request.set_lifetime_ns(lifetime_ns);
  if (absl::Nanoseconds(lifetime_ns) > absl::Hours(366 * 24))
    return absl::InvalidArgumentError("--for: a job is shared for at most a year");
  ASSIGN_OR_RETURN(const Client client, ReachHomeCollector(invocation.settings));
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse made, client.CreateToken(request));
  const v1::Token& token = made.token();
  const std::string link = LinkTo(made.card(), true, token.job());
  if (invocation.Has("json")) {
    const nlohmann::ordered_json shared = {{"id", token.id()},
                                           {"job", token.job()},
                                           {"url", link},
                                           {"token", made.card().token()},
                                           {"expires", exporting::TimeText(token.expire_time())}};
    RETURN_IF_ERROR(Print(shared.dump(2) + "\n"));
    return 0;
  }
  RETURN_IF_ERROR(Print(Printable(link) + "\n"));
  Say(absl::StrCat("it shows job ", token.job(), " until ", LocalTime(token.expire_time()),
                   "; `ranktap token revoke ", token.id(), "` ends it sooner"));
  if (link.starts_with("http://127."))
    Say(absl::StrCat("it opens only on ", made.card().host(), ", or through a tunnel to there"));
  return 0;
}

}  // namespace

Command ShareCommand() {
  return {"share",
          "[JOB]",
          "Print a link that lets anyone read this one job, for a time",
          "ranktap share last --for 2d",
          {{"for", "TIME", "How long it works; a week by default, and at most a year"},
           {"json", "", "Print one JSON object"}},
          Share};
}

}  // namespace ranktap::cli
