#pragma once

#include <span>

namespace ranktap::store {

// Script i brings a store from version i to the next.
std::span<const char* const> Migrations();

}  // namespace ranktap::store
