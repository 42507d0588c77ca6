#include <algorithm>
#include <array>

#include "dataflow/plan/functions.hpp"

// ADF hashes the bytes of the values end to end. So does weir, since users compare with hashes that
// ADF has stored.
namespace weir::dataflow {
namespace {

const Type binary_type{TypeId::Binary};

// Microsoft's examples show text, integers, doubles, Booleans and dates. The rest are guesses.
bool has_known_bytes(const Type& type) {
  using enum TypeId;
  return std::ranges::contains(std::array{Null, String, Integer, Double, Boolean, Date, Binary},
                               type.id);
}

bool has_fixed_size(const Type& type) {
  return type.id != TypeId::String && type.id != TypeId::Decimal && type.id < TypeId::Binary;
}

Expr bytes_of(const Expr& value) {
  if (value.type.is(TypeId::Binary) || value.type.is(TypeId::Null))
    return convert(value, binary_type);
  if (!has_fixed_size(value.type)) return convert(convert(value, string_type), binary_type);
  return operation("reverse bytes", binary_type, {convert(value, binary_type)});
}

std::vector<Expr> hashed_values(const Call& call, std::size_t first) {
  std::vector<Expr> values;
  for (const Expr& value : call.values(first))
    values.append_range(value.is("array") ? value.arguments : std::vector{value});
  return values;
}

Expr end_to_end(const Call& call, std::size_t first) {
  const Surroundings& flow = call.binder.surroundings;
  std::vector<Expr> parts = hashed_values(call, first);
  if (const auto unsure = std::ranges::find_if_not(parts, has_known_bytes, &Expr::type);
      unsure != parts.end()) {
    flow.warn(Notice::HashMayDiffer, cat(call.name, " of a value of type ", unsure->type.text(),
                                         " may not equal a hash that ADF stored."));
  }
  // A constant between two values keeps them apart.
  const auto run_together = [](const Expr& a, const Expr& b) {
    return !a.is_constant() && !b.is_constant();
  };
  const bool lacks_columns =
      call.items.size() == first + 1 && parts.size() == 1 && parts[0] == Expr();
  if (flow.note_collision &&
      (std::ranges::adjacent_find(parts, run_together) != parts.end() || lacks_columns))
    flow.note_collision(call.name);
  if (parts.size() == 1) return bytes_of(parts[0]);

  const Expr nothing = convert(text_literal(""), binary_type);
  for (Expr& part : parts) part = operation("coalesce", binary_type, {bytes_of(part), nothing});
  return parts.empty() ? nothing : operation("concat", binary_type, std::move(parts));
}

Expr hash(const Call& call) {
  return operation(std::string(call.name), call.is("crc32") ? long_type : string_type,
                   {end_to_end(call, 0)});
}

Expr sha2(const Call& call) {
  const std::int64_t bits = call.integer(0, 0) == 0 ? 256 : call.integer(0, 0);
  if (!is_one_of(cat(bits), "224 256 384 512"))
    invalid(cat("sha2 takes 224, 256, 384 or 512 bits, not ", bits, "."));
  return operation(bits == 256 ? "sha256" : "sha2", string_type,
                   {end_to_end(call, 1), number(bits)});
}

Expr blake2b(const Call& call) {
  const std::int64_t bits = call.integer(0, 0);
  if (bits < 8 || bits > 512 || bits % 8 != 0)
    invalid(cat(call.name, " takes a multiple of 8 bits, up to 512, not ", bits, "."));
  Expr digits = operation("blake2b", string_type, {end_to_end(call, 1), number(bits)});
  return call.is("blake2b") ? digits : operation("unhex", binary_type, {digits});
}

constexpr Function table[] = {
    {"md5 sha1 crc32", "_+", 0, hash},
    {"sha2", "i_+", 0, sha2},
    {"blake2b blake2bBinary", "i_+", 0, blake2b},
};

}  // namespace

std::span<const Function> hash_functions() { return table; }

}  // namespace weir::dataflow
