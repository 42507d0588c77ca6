#include "core/encoding.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

unsigned char* as_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((((bytes.size() + 2) / 3) * 4) + 1, '\0');
  EVP_EncodeBlock(as_bytes(text), as_bytes(bytes), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, is_space);
  const std::size_t data_size = packed.find_last_not_of('=') + 1;
  const std::size_t padding = packed.size() - data_size;
  const bool well_formed = std::ranges::all_of(packed.substr(0, data_size), [](char c) {
    return is_letter(c) || is_digit(c) || c == '+' || c == '/';
  });
  if (!well_formed || padding > 2 || packed.size() % 4 != 0) return std::nullopt;
  const std::size_t size = packed.size() / 4 * 3;
  std::string bytes(size, '\0');
  EVP_DecodeBlock(as_bytes(bytes), as_bytes(packed), static_cast<int>(packed.size()));
  bytes.resize(size - padding);
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  text.reserve(2 * bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    text += hex_digits[byte >> 4U];
    text += hex_digits[byte & 15U];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    const std::size_t high = hex_digits.find(lower(text[i]));
    const std::size_t low = hex_digits.find(lower(text[i + 1]));
    if (high == text.npos || low == text.npos) return std::nullopt;
    bytes += static_cast<char>((high * 16) + low);
  }
  return bytes;
}

std::string percent_encode(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (is_letter(c) || is_digit(c) || std::string_view("-_.~").contains(c)) {
      text += c;
    } else {
      text += "%" + upper(to_hex({&c, 1}));
    }
  }
  return text;
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%' && i + 2 < text.size();
    if (const auto byte = escape ? from_hex(text.substr(i + 1, 2)) : std::nullopt) {
      bytes += *byte;
      i += 2;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

std::optional<std::string> digest(const std::string& algorithm, std::string_view bytes) {
  std::string out(EVP_MAX_MD_SIZE, '\0');
  std::size_t size = 0;
  if (EVP_Q_digest(nullptr, algorithm.c_str(), nullptr, bytes.data(), bytes.size(), as_bytes(out),
                   &size) != 1) {
    return std::nullopt;
  }
  out.resize(size);
  return out;
}

std::string digest_of_stream(const std::string& algorithm,
                             const std::function<std::string_view()>& next) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (EVP_DigestInit(state.get(), EVP_get_digestbyname(algorithm.c_str())) != 1) {
    throw Error("SystemError", cat("OpenSSL has no ", algorithm, " here."));
  }
  for (std::string_view part = next(); !part.empty(); part = next())
    EVP_DigestUpdate(state.get(), part.data(), part.size());
  std::string out(static_cast<std::size_t>(EVP_MD_CTX_get_size(state.get())), '\0');
  EVP_DigestFinal(state.get(), as_bytes(out), nullptr);
  return out;
}

std::string sha256_hex(std::string_view bytes) { return to_hex(digest("SHA256", bytes).value()); }

std::string new_guid() {
  // A call for each GUID would take most of the time of an ORDER BY NEWID().
  thread_local std::string stock;
  if (stock.empty()) {
    std::string fresh(1024, '\0');
    if (RAND_bytes(as_bytes(fresh), static_cast<int>(fresh.size())) != 1)
      throw Error("SystemError", "The system gave no random numbers.");
    stock = std::move(fresh);
  }
  std::string bytes = stock.substr(stock.size() - 16);
  stock.resize(stock.size() - 16);
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return guid_text(bytes);
}

std::string guid_text(std::string_view bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t at : {8U, 13U, 18U, 23U}) text.insert(at, "-");
  return text;
}

std::optional<std::string> parse_guid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  const std::vector<std::string> groups = split(text, "-");
  constexpr std::array<std::size_t, 5> sizes = {8, 4, 4, 4, 12};
  const bool well_formed =
      std::ranges::equal(groups, sizes, [](const std::string& group, std::size_t size) {
        return group.size() == size && from_hex(group);
      });
  return well_formed ? std::optional(lower(text)) : std::nullopt;
}

}  // namespace weir
