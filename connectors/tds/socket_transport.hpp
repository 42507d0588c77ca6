#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/files.hpp"
#include "tsql/wire/transport.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace weir::connectors {

// One client's socket. It is used by one thread, and `stop` ends whatever that is waiting for.
class SocketTransport final : public tsql::wire::Transport {
public:
  SocketTransport(File socket, ssl_ctx_st& tls, const std::stop_token& stop);
  ~SocketTransport() override;

  void read(char* buffer, std::size_t size) override;
  void write(std::string_view bytes) override;
  void start_encrypting(const std::function<std::string()>& receive,
                        const std::function<void(std::string_view)>& send) override;
  void stop_encrypting() override { is_encrypted_ = false; }
  void trust() override { deadline_.reset(); }
  void watch_during(const std::function<void(const std::stop_token&)>& work) override;

private:
  std::size_t receive_some(char* buffer, std::size_t size);
  void send_all(std::string_view bytes);
  std::string take_encrypted();

  File socket_;
  ssl_ctx_st& tls_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> encryption_;
  bool is_encrypted_ = false;
  std::optional<std::chrono::steady_clock::time_point> deadline_;  // For logging in.
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace weir::connectors
