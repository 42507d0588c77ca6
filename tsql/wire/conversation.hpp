#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tsql/session.hpp"
#include "tsql/wire/transport.hpp"

namespace weir::tsql::wire {

constexpr std::string_view user_name = "weir";

// What is served, and to whom.
struct Offer {
  std::string password;
  std::string service;  // A name for the database, beside its own.
  bool requires_encryption = false;
  std::function<std::unique_ptr<Session>()> open;
};

// Serves one client until it leaves, or breaks the protocol. What it has not committed is undone.
void converse(Transport& transport, const Offer& offer);

}  // namespace weir::tsql::wire
