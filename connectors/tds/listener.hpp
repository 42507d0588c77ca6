#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "connectors/databases/database.hpp"

struct ssl_ctx_st;

namespace weir::connectors {

// Serves an embedded T-SQL database to SQL Server's clients, each on a thread of its own.
class TdsListener {
public:
  struct Options {
    std::string host;
    std::string port;  // 0 takes any that is free.
    Path certificate;
    Path key;
    std::string password;
    std::string service;
  };

  // Takes the address, or throws. Clients wait until `serve`.
  explicit TdsListener(Options options);

  // As HOST:PORT.
  [[nodiscard]] const std::string& address() const { return address_; }
  // Until the settings' token fires. `on_fault` hears why a client had to be dropped.
  void serve(const EmbeddedSettings& database, const std::function<void(const Error&)>& on_fault);

private:
  Options options_;
  std::shared_ptr<ssl_ctx_st> tls_;
  File socket_;
  std::string address_;
  bool is_loopback_ = false;
};

}  // namespace weir::connectors
