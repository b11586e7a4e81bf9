#include "client/api/common.h"

#include <algorithm>

#include "client/record/notice.h"

namespace ranktap::api {

int Misuse(int error, const char* what, std::string_view name) {
  const record::Arena* arena = record::ThisArena();
  if (arena == nullptr || arena->header().misuses++ != 0) return error;
  const char* fault = error == RANKTAP_BAD_NAME    ? "needs a name"
                      : error == RANKTAP_NOT_OPEN  ? "is not open"
                      : error == RANKTAP_MISNESTED ? "ended with others open inside it"
                                                   : "makes no sense";
  const char* quote = name.empty() ? "" : "\"";
  record::Notice("%s %s%.*s%s%s%s; later misuses are only counted", what, quote,
                 static_cast<int>(std::min<size_t>(name.size(), 100)),
                 name.empty() ? "" : name.data(), quote, name.empty() ? "" : " ", fault);
  return error;
}

}  // namespace ranktap::api
