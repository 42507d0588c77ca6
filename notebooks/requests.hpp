#pragma once

#include "datasets/services/connections.hpp"

// What a notebook's HTTP proxy asks, so that its requests follow the `network` rules.
namespace weir::notebooks {

// Sends a plain HTTP request as a Web activity would. Bodies are in base 64.
Value forward_request(const datasets::Connections& connections, const Value& request,
                      const std::stop_token& stop);
// Throws unless an encrypted connection may be made to HOST:PORT.
void check_tunnel(const datasets::Connections& connections, const std::string& address);

}  // namespace weir::notebooks
