#pragma once

#include <string>

namespace weir::connectors {

// A server's URL or connection string without its user and password, so that two logins to one
// database compare equal. One that names no database is left whole, since there the login picks it.
std::string without_login(const std::string& address);

}  // namespace weir::connectors
