#pragma once

#include <cstdint>
#include <string>

#include "tsql/wire/answer.hpp"

namespace weir::tsql::wire {

struct Login {
  std::uint32_t version = 0;
  std::size_t packet_size = 0;
  std::string user;
  std::string password;
  std::string database;
};

// Settles with the client what is to be encrypted, and reads its login.
Login greet(Transport& transport, Outgoing& out, bool requires_encryption);
void welcome(Answer& answer, const Login& login, const std::string& database);

}  // namespace weir::tsql::wire
