#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

// TDS 7.4, the protocol of SQL Server's clients. Nothing in this folder knows of sockets.
namespace weir::tsql::wire {

// Ends a connection: the client has gone, or cannot be understood. No error of T-SQL's catches it.
struct Hangup : std::exception {};

// The bytes of one connection. Each call may throw Hangup.
class Transport {
public:
  virtual ~Transport() = default;

  // Fills the whole buffer.
  virtual void read(char* buffer, std::size_t size) = 0;
  virtual void write(std::string_view bytes) = 0;

  // Shakes hands through these two, since TDS puts that in packets. All bytes then go through TLS.
  virtual void start_encrypting(const std::function<std::string()>& receive,
                                const std::function<void(std::string_view)>& send) = 0;
  virtual void stop_encrypting() = 0;

  // The client has proved itself, and may from now on be silent for as long as it likes.
  virtual void trust() = 0;
  // Runs `work`, whose token fires if the client sends anything meanwhile, or leaves.
  virtual void watch_during(const std::function<void(const std::stop_token&)>& work) = 0;
};

}  // namespace weir::tsql::wire
