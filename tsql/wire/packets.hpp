#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "tsql/wire/transport.hpp"

// A message travels in packets, each with a header of eight bytes.
namespace weir::tsql::wire {

enum class MessageType : std::uint8_t {
  Batch = 1,
  Call = 3,
  Answer = 4,
  Attention = 6,
  Rows = 7,
  Transaction = 14,
  Login = 16,
  Greeting = 18,
};

// Reads one message, a packet at a time. Whatever does not fit the protocol throws Hangup.
class Incoming {
public:
  // Waits for its first packet. No more than `limit` bytes can be read.
  Incoming(Transport& transport, std::size_t limit);

  // The view lasts until the next call.
  std::string_view take(std::size_t count);
  template <class Number>
  Number number() {
    std::array<char, sizeof(Number)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<Number>(bytes);
  }
  std::uint8_t byte() { return number<std::uint8_t>(); }
  // UTF-16, after a count of its units of this type.
  template <class Count>
  std::string text() {
    return from_utf16(take(2 * std::size_t{number<Count>()}));
  }
  static std::string from_utf16(std::string_view bytes);

  bool at_end();
  std::uint8_t peek();
  std::string rest();
  // Passes over the rest, however long it is.
  void skip();
  void set_limit(std::size_t limit) { allowed_ = limit; }

  MessageType type = MessageType::Batch;
  bool resets_session = false;
  bool is_withdrawn = false;  // The client gave up while it was sending. Known only at the end.

private:
  void read_packet(bool is_first);

  Transport& transport_;
  std::size_t allowed_;
  std::string buffer_;
  std::size_t at_ = 0;
  bool has_last_packet_ = false;
};

// Writes messages, sending each packet as it fills.
class Outgoing {
public:
  explicit Outgoing(Transport& transport) : transport_(transport) {}

  void add(std::string_view bytes);
  void finish();

  MessageType type = MessageType::Answer;
  std::size_t packet_size = 4096;

private:
  void send(std::string_view content, bool is_last);

  Transport& transport_;
  std::string waiting_;
  std::uint8_t packets_ = 0;
};

std::string utf16_bytes(std::string_view text);
// UTF-16, after a count of its units of this type. What the count cannot hold is cut.
template <class Count>
std::string counted_text(std::string_view text, std::size_t most = Count(-1)) {
  const std::string units = utf16_bytes(text).substr(0, 2 * most);
  const auto count = static_cast<Count>(units.size() / 2);
  return std::string(reinterpret_cast<const char*>(&count), sizeof count) + units;
}

}  // namespace weir::tsql::wire
