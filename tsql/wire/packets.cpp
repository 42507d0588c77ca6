#include "tsql/wire/packets.hpp"

#include <array>

#include <utility>
#include "core/unicode.hpp"

namespace weir::tsql::wire {
namespace {

constexpr std::size_t header_size = 8;

// The bits of a header's status.
constexpr unsigned ends_message = 0x01;
constexpr unsigned withdraws_message = 0x02;
constexpr unsigned asks_for_reset = 0x18;

}  // namespace

Incoming::Incoming(Transport& transport, std::size_t limit)
    : transport_(transport), allowed_(limit) {
  read_packet(true);
}

void Incoming::read_packet(bool is_first) {
  std::array<unsigned char, header_size> header{};
  transport_.read(reinterpret_cast<char*>(header.data()), header.size());
  const std::size_t size = (std::size_t{header[2]} << 8U) | header[3];
  has_last_packet_ = (header[1] & ends_message) != 0;
  if (size < header_size || (size == header_size && !has_last_packet_) ||
      (!is_first && MessageType{header[0]} != type))
    throw Hangup();

  type = MessageType{header[0]};
  resets_session = resets_session || (header[1] & asks_for_reset) != 0;
  is_withdrawn = (header[1] & withdraws_message) != 0;

  buffer_.erase(0, std::exchange(at_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + size - header_size);
  transport_.read(buffer_.data() + kept, size - header_size);
}

std::string_view Incoming::take(std::size_t count) {
  if (count > allowed_) throw Hangup();
  allowed_ -= count;
  while (buffer_.size() - at_ < count) {
    if (has_last_packet_) throw Hangup();
    read_packet(false);
  }
  return std::string_view(buffer_).substr(std::exchange(at_, at_ + count), count);
}

bool Incoming::at_end() {
  while (at_ == buffer_.size() && !has_last_packet_) read_packet(false);
  return at_ == buffer_.size();
}

std::uint8_t Incoming::peek() {
  if (at_end()) throw Hangup();
  return static_cast<std::uint8_t>(buffer_[at_]);
}

std::string Incoming::rest() {
  std::string all;
  while (!at_end()) all += take(buffer_.size() - at_);
  return all;
}

void Incoming::skip() {
  while (!at_end()) at_ = buffer_.size();
}

std::string Incoming::from_utf16(std::string_view bytes) {
  if (bytes.size() % 2 != 0) throw Hangup();
  std::u16string units(bytes.size() / 2, u'\0');
  bytes.copy(reinterpret_cast<char*>(units.data()), bytes.size());
  return to_utf8(units);
}

std::string utf16_bytes(std::string_view text) {
  const std::u16string units = to_utf16(text);
  return {reinterpret_cast<const char*>(units.data()), 2 * units.size()};
}

void Outgoing::add(std::string_view bytes) {
  const std::size_t room = packet_size - header_size;
  waiting_ += bytes;
  std::size_t sent = 0;
  for (; waiting_.size() - sent > room; sent += room)
    send(std::string_view(waiting_).substr(sent, room), false);
  waiting_.erase(0, sent);
}

void Outgoing::finish() {
  send(std::exchange(waiting_, {}), true);
  packets_ = 0;
}

void Outgoing::send(std::string_view content, bool is_last) {
  constexpr char session_number = 51;
  const std::size_t size = content.size() + header_size;
  std::string packet = {static_cast<char>(type),
                        static_cast<char>(is_last ? ends_message : 0),
                        static_cast<char>(size >> 8U),
                        static_cast<char>(size),
                        0,
                        session_number,
                        static_cast<char>(++packets_),
                        0};
  transport_.write(packet += content);
}

}  // namespace weir::tsql::wire
