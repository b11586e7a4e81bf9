// The store that the server's tests use: one in memory or, if TEST_POSTGRES gives a URI, a new one
// there.

#pragma once

#include "absl/strings/str_cat.h"
#include "core/os/system.h"
#include "server/store/store.h"

namespace ranktap::store {

// `sqlite` is where it is otherwise.
inline std::string NewTestPlace(const std::string& sqlite = ":memory:") {
  const std::string uri = Variable("TEST_POSTGRES");
  if (uri.empty()) return sqlite;
  const std::string schema = "test_" + RandomHex(8);
  const std::unique_ptr<Database> database = OpenPostgres(uri);
  database->Begin(true, {});
  database->Script(absl::StrCat("CREATE SCHEMA ", schema, "; COMMIT"));
  return absl::StrCat(uri, "&options=-csearch_path%3D", schema);
}

inline std::unique_ptr<Store> OpenTestStore() { return Store::Open(NewTestPlace()).value(); }

}  // namespace ranktap::store
