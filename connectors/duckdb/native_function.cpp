#include "connectors/duckdb/native_function.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

// The library comes with no header, and is not linked. So this declares the little that it needs of
// DuckDB's C interface.
namespace weir::connectors::duckdb {
namespace {

using Handle = void*;
using Index = std::uint64_t;

enum class TypeId : std::int32_t { Varchar = 17, Blob = 18 };

// A value of either type.
struct StoredText {
  [[nodiscard]] std::string_view view() const {
    if (length <= bytes.size()) return {bytes.data(), length};
    const char* elsewhere = nullptr;  // After a copy of its first four bytes.
    std::memcpy(static_cast<void*>(&elsewhere), bytes.data() + 4, sizeof elsewhere);
    return {elsewhere, length};
  }

  std::uint32_t length;
  std::array<char, 12> bytes;
};

template <class Signature>
struct Imported {
  explicit Imported(const char* name) {
    static void* const library = ::dlopen("libduckdb.so", RTLD_LAZY | RTLD_NOLOAD);
    call = reinterpret_cast<Signature*>(library ? ::dlsym(library, name) : nullptr);
    if (!call) throw Error("Internal", cat("DuckDB lacks the function ", name, "."));
  }
  auto operator()(auto... arguments) const { return call(arguments...); }

  Signature* call;
};

struct Api {
  using Compute = void(Handle call, Handle rows, Handle results);

  Imported<Handle()> create{"duckdb_create_scalar_function"};
  Imported<void(Handle*)> destroy{"duckdb_destroy_scalar_function"};
  Imported<void(Handle, const char*)> set_name{"duckdb_scalar_function_set_name"};
  Imported<void(Handle, Handle)> add_parameter{"duckdb_scalar_function_add_parameter"};
  Imported<void(Handle, Handle)> set_result{"duckdb_scalar_function_set_return_type"};
  Imported<void(Handle, Compute*)> set_compute{"duckdb_scalar_function_set_function"};
  Imported<void(Handle, const void*, void*)> set_owner{"duckdb_scalar_function_set_extra_info"};
  Imported<int(Handle, Handle)> register_in{"duckdb_register_scalar_function"};
  Imported<Handle(TypeId)> create_type{"duckdb_create_logical_type"};
  Imported<void(Handle*)> destroy_type{"duckdb_destroy_logical_type"};

  Imported<const NativeFunction*(Handle)> owner_of{"duckdb_scalar_function_get_extra_info"};
  Imported<void(Handle, const char*)> fail{"duckdb_scalar_function_set_error"};
  Imported<Index(Handle)> count_of{"duckdb_data_chunk_get_size"};
  Imported<Handle(Handle, Index)> column_of{"duckdb_data_chunk_get_vector"};
  Imported<const StoredText*(Handle)> values_of{"duckdb_vector_get_data"};
  Imported<Handle(Handle)> validity_of{"duckdb_vector_get_validity"};
  Imported<bool(Handle, Index)> is_valid{"duckdb_validity_row_is_valid"};
  Imported<void(Handle)> allow_nulls{"duckdb_vector_ensure_validity_writable"};
  Imported<void(Handle, Index)> set_null{"duckdb_validity_set_row_invalid"};
  Imported<void(Handle, Index, const char*, Index)> set_value{
      "duckdb_vector_assign_string_element_len"};
};

const Api& api() {
  static const Api imported;
  return imported;
}

void compute_rows(Handle call, Handle rows, Handle results) {
  const Api& duck = api();
  const NativeFunction& function = *duck.owner_of(call);
  try {
    std::vector<std::string_view> arguments;
    for (Index row = 0, count = duck.count_of(rows); row < count; ++row) {
      arguments.clear();
      for (Index i = 0; i < function.takes.size(); ++i) {
        Handle column = duck.column_of(rows, i);
        if (duck.is_valid(duck.validity_of(column), row))
          arguments.push_back(duck.values_of(column)[row].view());
      }

      const bool has_null = arguments.size() < function.takes.size();
      if (const auto result = has_null ? std::nullopt : function.compute(arguments)) {
        duck.set_value(results, row, result->data(), result->size());
      } else {
        duck.allow_nulls(results);
        duck.set_null(duck.validity_of(results), row);
      }
    }
  } catch (...) {
    duck.fail(call, current_error().message.c_str());
  }
}

}  // namespace

void define_function(void* connection, const NativeFunction& function) {
  const Api& duck = api();
  Handle defined = duck.create();
  const auto give_type = [&](const auto& setter, char letter) {
    Handle type = duck.create_type(letter == 'b' ? TypeId::Blob : TypeId::Varchar);
    setter(defined, type);
    duck.destroy_type(&type);
  };
  duck.set_name(defined, function.name);
  for (const char letter : function.takes) give_type(duck.add_parameter, letter);
  give_type(duck.set_result, function.gives);
  duck.set_compute(defined, compute_rows);
  duck.set_owner(defined, &function, nullptr);

  const bool has_failed = duck.register_in(connection, defined) != 0;
  duck.destroy(&defined);
  if (has_failed) throw Error("Internal", cat("DuckDB did not take ", function.name, "."));
}

}  // namespace weir::connectors::duckdb
