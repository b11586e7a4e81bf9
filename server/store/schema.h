// The store's SQL schema, as the scripts that build it version by version. Store::Open() runs those
// that a store has not had yet.
#pragma once

#include <span>

namespace ranktap::store {

// Script i brings a store from version i to the next.
std::span<const char* const> Migrations();

}  // namespace ranktap::store
