#include <openssl/evp.h>
#include <openssl/rand.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <optional>

#include "core/encoding.hpp"
#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/bytes.hpp"

// Functions that compress, encrypt or spell out bytes.
namespace weir::tsql {
namespace {

const Type bytes_type = Type::of(TypeId::VarBinary);

unsigned char* raw(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

// Nothing if it is to be unpacked, and is no gzip.
std::optional<std::string> gzip(std::string input, bool packs) {
  constexpr int with_gzip_header = MAX_WBITS + 16;
  z_stream stream{.next_in = raw(input), .avail_in = static_cast<uInt>(input.size())};
  packs ? deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, 8,
                       Z_DEFAULT_STRATEGY)
        : inflateInit2(&stream, with_gzip_header);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ends(&stream,
                                                           packs ? deflateEnd : inflateEnd);

  std::string output;
  std::string piece(1U << 14U, '\0');
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = raw(piece);
    stream.avail_out = static_cast<uInt>(piece.size());
    status = packs ? deflate(&stream, Z_FINISH) : inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return std::nullopt;
    output.append(piece, 0, piece.size() - stream.avail_out);
    check_growth(output.size());
  }
  return output;
}

Typed compression(FunctionCall& call) {
  take_bytes(call, 0);
  return call.gives(bytes_type, [packs = call.name == "COMPRESS"](Arguments a) -> Datum {
    if (as_string(a[0]).empty()) return a[0];
    auto result = gzip(as_string(a[0]), packs);
    if (!result)
      raise(9826, "Uncompressed or corrupted data passed as argument to DECOMPRESS builtin.");
    return std::move(*result);
  });
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(raw(bytes), static_cast<int>(count)) != 1)
    throw Error("Internal", "The system gave no random bytes.");
  return bytes;
}

// The encrypted form is a version, 16 random bytes, and AES-256 of: a mark, two lengths, the value.
constexpr std::string_view cipher_version("\2\0\0\0", 4);
constexpr std::string_view plain_mark("\x0D\xF0\xAD\xBA\0\0", 6);

std::optional<std::string> cipher(const std::string& phrase, std::string start, std::string input,
                                  bool encrypts) {
  std::string key = digest("SHA256", transcode(phrase, "UTF-8", "UTF-16LE")).value();
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> state(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  std::string output(input.size() + 32, '\0');
  int written = 0;
  int last = 0;
  const bool works =
      EVP_CipherInit(state.get(), EVP_aes_256_cbc(), raw(key), raw(start), encrypts ? 1 : 0) == 1 &&
      EVP_CipherUpdate(state.get(), raw(output), &written, raw(input),
                       static_cast<int>(input.size())) == 1 &&
      EVP_CipherFinal(state.get(), raw(output) + written, &last) == 1;
  if (!works) return std::nullopt;
  return output.substr(0, static_cast<std::size_t>(written) + static_cast<std::size_t>(last));
}

Typed encrypt(FunctionCall& call) {
  if (call.has(2)) refuse(call.name + " with an authenticator");
  take_bytes(call.takes("t"), 1);
  return call.binder.apply_for_each_row(
      {TypeId::VarBinary, 8000}, call.arguments, [](Arguments a) -> Datum {
        if (is_null(a[0]) || is_null(a[1])) return {};
        if (as_string(a[1]).size() > 7943) raise(8152, "String or binary data would be truncated.");
        std::string plain(plain_mark);
        append_number(plain, static_cast<std::uint16_t>(as_string(a[1]).size()));
        const std::string start = random_bytes(16);
        return cat(cipher_version, start,
                   cipher(as_string(a[0]), start, plain + as_string(a[1]), true).value());
      });
}

Typed decrypt(FunctionCall& call) {
  if (call.has(2)) refuse(call.name + " with an authenticator");
  take_bytes(call.takes("t"), 1);
  return call.gives({TypeId::VarBinary, 8000}, [](Arguments a) -> Datum {
    const std::string& given = as_string(a[1]);
    if (given.starts_with(std::string_view("\1\0\0\0", 4)))
      refuse("decrypting what a server before 2017 encrypted");
    if (given.size() < 36 || !given.starts_with(cipher_version)) return {};
    const auto plain = cipher(as_string(a[0]), given.substr(4, 16), given.substr(20), false);
    if (!plain || plain->size() < 8 || !plain->starts_with(plain_mark)) return {};
    return plain->substr(8);
  });
}

Typed generate_random(FunctionCall& call) {
  return call.binder.apply_for_each_row(
      {TypeId::VarBinary, 8000}, call.takes("i").arguments, [](Arguments a) -> Datum {
        if (is_null(a[0]) || as_integer(a[0]) < 1 || as_integer(a[0]) > 8000) return {};
        return random_bytes(static_cast<std::size_t>(as_integer(a[0])));
      });
}

Typed base64_encode(FunctionCall& call) {
  if (!call.type(0).is_binary()) call.reject(0);
  return call.takes("_i").gives(text_type(false), [](Arguments a) {
    const std::string text = to_base64(as_string(a[0]));
    const bool is_for_urls = a.size() > 1 && as_integer(a[1]) != 0;
    return is_for_urls ? replace_all(replace_all(replace_all(text, "+", "-"), "/", "_"), "=", "")
                       : text;
  });
}

Typed base64_decode(FunctionCall& call) {
  return call.takes("t").gives(bytes_type, [](Arguments a) {
    std::string text = replace_all(replace_all(as_string(a[0]), "-", "+"), "_", "/");
    std::erase_if(text, is_space);
    text.resize((text.size() + 3) / 4 * 4, '=');
    auto bytes = from_base64(text);
    if (!bytes) raise(9803, "Invalid data for type \"Base64Decode\".");
    return std::move(*bytes);
  });
}

Typed hex_text(FunctionCall& call) {
  call.arguments[0] = call.binder.converted(call.arguments[0], bytes_type);
  return call.gives(text_type(true), [](Arguments a) { return "0x" + to_hex(as_string(a[0])); });
}

constexpr Builtin table[] = {
    {"BASE64_DECODE", 1, 1, base64_decode},     {"BASE64_ENCODE", 1, 2, base64_encode},
    {"COMPRESS DECOMPRESS", 1, 1, compression}, {"CRYPT_GEN_RANDOM", 1, 1, generate_random},
    {"DECRYPTBYPASSPHRASE", 2, 4, decrypt},     {"ENCRYPTBYPASSPHRASE", 2, 4, encrypt},
    {"FN_VARBINTOHEXSTR", 1, 1, hex_text},
};

}  // namespace

void take_bytes(FunctionCall& call, std::size_t index) {
  if (!call.type(index).is_text() && !call.type(index).is_binary() && !call.type(index).is_null())
    call.reject(index);
  call.arguments[index] = call.binder.cast(call.arguments[index], bytes_type);
}

std::span<const Builtin> byte_builtins() { return table; }

}  // namespace weir::tsql
