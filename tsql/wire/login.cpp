#include "tsql/wire/login.hpp"

#include <algorithm>
#include <bit>

#include "core/override.hpp"
#include "core/text.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/wire/wire_types.hpp"

namespace weir::tsql::wire {
namespace {

constexpr std::size_t longest_before_login = 32 << 10;
constexpr std::size_t largest_packet = 16'383;  // Drivers take no larger one through TLS.
constexpr std::string_view server_version("\x0C\x00\x07\xD0", 4);  // 12.0.2000, as Azure SQL says.

enum class Encryption : std::uint8_t { LoginOnly, Everything, Nothing, Required };

std::string read_whole(Transport& transport, MessageType type) {
  Incoming in(transport, longest_before_login);
  if (in.type != type) throw Hangup();
  return in.rest();
}

std::size_t number_at(std::string_view bytes, std::size_t at, bool is_big_endian = false) {
  if (at + 2 > bytes.size()) throw Hangup();
  const auto number = ByteReader(bytes.substr(at), 0).number<std::uint16_t>();
  return is_big_endian ? std::byteswap(number) : number;
}

// A greeting is a list of options, each with its number and the place and size of its value.
Encryption wish_in(std::string_view greeting) {
  for (std::size_t at = 0; at < greeting.size() && greeting[at] != '\xFF'; at += 5) {
    const std::size_t place = number_at(greeting, at + 1, true);
    if (greeting[at] == 1 && place < greeting.size())
      return static_cast<Encryption>(greeting[place] & 3);
  }
  throw Hangup();
}

std::string greeting_with(Encryption encryption) {
  // The version, the encryption, the instance's name, a thread, and no MARS.
  const std::vector<std::string> values = {
      cat(server_version, '\0', '\0'), {static_cast<char>(encryption)}, {'\0'}, "", {'\0'}};
  std::string options;
  std::string content;
  for (std::size_t i = 0; i < values.size(); ++i) {
    options +=
        {static_cast<char>(i), 0, static_cast<char>((5 * values.size()) + 1 + content.size()), 0,
         static_cast<char>(values[i].size())};
    content += values[i];
  }
  return cat(options, '\xFF', content);
}

Login read_login(const std::string& bytes) {
  if (bytes.size() < 94) throw Hangup();
  const auto field = [&](std::size_t at) {
    const std::size_t place = number_at(bytes, at);
    const std::size_t size = 2 * number_at(bytes, at + 2);
    if (size > 0 && place + size > bytes.size()) throw Hangup();
    return size == 0 ? "" : bytes.substr(place, size);
  };

  std::string password = field(44);
  for (char& byte : password)
    byte = static_cast<char>(std::rotl(static_cast<unsigned char>(byte ^ '\xA5'), 4));
  ByteReader head(std::string_view(bytes).substr(4), 0);
  const auto version = head.number<std::uint32_t>();
  const auto packet_size = head.number<std::uint32_t>();
  return {version,
          packet_size == 0 ? 4096 : std::clamp<std::size_t>(packet_size, 512, largest_packet),
          Incoming::from_utf16(field(40)), Incoming::from_utf16(password),
          Incoming::from_utf16(field(68))};
}

}  // namespace

Login greet(Transport& transport, Outgoing& out, bool requires_encryption) {
  const Encryption wish = wish_in(read_whole(transport, MessageType::Greeting));
  Encryption chosen = requires_encryption ? Encryption::Required : wish;
  if (wish == Encryption::Everything || wish == Encryption::Required)
    chosen = Encryption::Everything;
  out.add(greeting_with(chosen));
  out.finish();
  if (wish == Encryption::Nothing && requires_encryption) throw Hangup();

  if (chosen != Encryption::Nothing) {
    const Override as_greeting(out.type, MessageType::Greeting);
    transport.start_encrypting([&] { return read_whole(transport, MessageType::Greeting); },
                               [&](std::string_view bytes) {
                                 out.add(bytes);
                                 out.finish();
                               });
  }
  Login login = read_login(read_whole(transport, MessageType::Login));
  if (chosen == Encryption::LoginOnly) transport.stop_encrypting();
  return login;
}

void welcome(Answer& answer, const Login& login, const std::string& database) {
  constexpr std::uint32_t newest_version = 0x7400'0004;
  const auto text = [](std::string_view value) { return counted_text<std::uint8_t>(value); };
  answer.change(Change::Database, text(database), text("master"));
  answer.change(Change::Collation, cat('\5', usual_collation), text(""));
  answer.change(Change::Language, text("us_english"), text(""));

  std::string accepted = "\1";  // The language is T-SQL.
  append_number(accepted, std::byteswap(std::min(login.version, newest_version)));
  answer.add_token(Token::LoginAccepted,
                   cat(accepted, text("Microsoft SQL Server"), server_version));
  answer.change(Change::PacketSize, text(cat(login.packet_size)), text("4096"));
}

}  // namespace weir::tsql::wire
