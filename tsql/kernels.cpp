#include "tsql/kernels.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>

#include <memory>
#include <optional>
#include "core/override.hpp"
#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/values/packed_rows.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

// SQLite allocates these as zeroed bytes, aligned to 8.
struct [[gnu::packed]] Total {
  const Kernel* kernel;
  Int128 exact;
  double approximate;
  std::int64_t count;
};

// Welford's running sums, which keep their digits however large the mean is.
struct Spread {
  const Kernel* kernel;
  double mean;
  double squares;
  std::int64_t count;
};

// The values in a window's frame, which are those from `first` on.
struct WindowFrame {
  const Kernel* kernel = nullptr;
  Row values;
  std::size_t first = 0;
  std::optional<Datum> result;
};

struct FrameOwner {
  WindowFrame* frame;
};

struct Single {
  sqlite3_value* value;
};

template <class State>
State& state_of(sqlite3_context* call) {
  auto* state = static_cast<State*>(sqlite3_aggregate_context(call, sizeof(State)));
  if (!state) throw std::bad_alloc();
  return *state;
}

}  // namespace

struct Kernels::Calls {
  using Values = std::span<sqlite3_value*>;

  static Kernels& owner(sqlite3_context* call) {
    return *static_cast<Kernels*>(sqlite3_user_data(call));
  }

  static const Kernel& kernel_of(sqlite3_context* call, Values values) {
    return owner(call).kernels_.at(sqlite3_value_int64(values[0]));
  }

  // No exception may pass through SQLite.
  template <void (*Body)(sqlite3_context*, Values)>
  static void guarded(sqlite3_context* call, int count, sqlite3_value** values) {
    try {
      Body(call, {values, static_cast<std::size_t>(count)});
    } catch (...) {
      owner(call).connection_.defer(std::current_exception());
      sqlite3_result_error(call, "raised", -1);
    }
  }

  template <void (*Body)(sqlite3_context*, Values)>
  static void guarded_result(sqlite3_context* call) {
    guarded<Body>(call, 0, nullptr);
  }

  static void scalar(sqlite3_context* call, Values values) {
    const Kernel& kernel = kernel_of(call, values);
    const std::size_t count = kernel.arguments.size();
    std::array<Datum, 3> few;
    Row many(count > few.size() ? count : 0);
    const std::span<Datum> arguments(many.empty() ? few.data() : many.data(), count);
    for (std::size_t i = 0; i < count; ++i) {
      arguments[i] = read_datum(values[i + 1], kernel.arguments[i]);
      if (is_null(arguments[i]) && !kernel.takes_null) return;
    }

    Kernels& self = owner(call);
    if (!self.failure && !self.forgives_arithmetic)
      return return_datum(call, kernel.compute(arguments), kernel.result);
    bool* const failure = self.failure;
    try {
      const Override<bool*> in_earnest(self.failure, nullptr);  // It may run statements of its own.
      return_datum(call, kernel.compute(arguments), kernel.result);
    } catch (const SqlError& error) {
      if (self.forgives_arithmetic && is_one_of(error.code, "220 232 8115 8134")) return;
      if (!failure) throw;
      *failure = true;
    }
  }

  template <int Sign>
  static void deviate(sqlite3_context* call, Values values) {
    auto& spread = state_of<Spread>(call);
    spread.kernel = &kernel_of(call, values);
    if (sqlite3_value_type(values[1]) == SQLITE_NULL) return;

    const double value = sqlite3_value_double(values[1]);
    const double distance = value - spread.mean;
    if ((spread.count += Sign) == 0) {
      spread = {spread.kernel, 0, 0, 0};
      return;
    }
    spread.mean += Sign * distance / static_cast<double>(spread.count);
    spread.squares += Sign * distance * (value - spread.mean);
  }

  static void spread(sqlite3_context* call, Values /*values*/) {
    const Spread& sums = state_of<Spread>(call);
    if (sums.count == 0) return;
    const Row arguments = {sums.count == 1 ? 0 : std::max(sums.squares, 0.0), sums.count};
    return_datum(call, sums.kernel->compute(arguments), sums.kernel->result);
  }

  template <bool Enters>
  static void move_frame(sqlite3_context* call, Values values) {
    if (sqlite3_value_type(values[1]) == SQLITE_NULL) return;
    WindowFrame*& frame = state_of<FrameOwner>(call).frame;
    if (!frame) frame = new WindowFrame{&kernel_of(call, values)};

    frame->result.reset();
    if (Enters) frame->values.push_back(read_datum(values[1], frame->kernel->arguments[0]));
    if (!Enters) ++frame->first;
  }

  template <bool IsLast>
  static void give_from_frame(sqlite3_context* call, Values /*values*/) {
    WindowFrame* frame = state_of<FrameOwner>(call).frame;
    const std::unique_ptr<WindowFrame> owned(IsLast ? frame : nullptr);
    if (!frame || frame->first == frame->values.size()) return;
    if (!frame->result)
      frame->result = frame->kernel->compute(std::span(frame->values).subspan(frame->first));
    return_datum(call, *frame->result, frame->kernel->result);
  }

  template <int Sign>
  static void accumulate(sqlite3_context* call, Values values) {
    auto& total = state_of<Total>(call);
    if (!total.kernel) total.kernel = &kernel_of(call, values);
    if (sqlite3_value_type(values[1]) == SQLITE_INTEGER) {  // Too small to overflow the sum.
      total.count += Sign;
      total.exact = total.exact + (Sign * Int128{sqlite3_value_int64(values[1])});
      return;
    }
    const Type& type = total.kernel->arguments[0];
    const Datum value = read_datum(values[1], type);
    if (is_null(value)) return;
    total.count += Sign;
    if (type.is_float()) {
      total.approximate += Sign * as_double(value);
      return;
    }
    Int128 sum = 0;
    if (__builtin_add_overflow(Int128{total.exact}, Sign * as_decimal(value, type).units, &sum)) {
      raise(8115, "Arithmetic overflow error converting expression to data type numeric.");
    }
    total.exact = sum;
  }

  static void total(sqlite3_context* call, Values /*values*/) {
    const Total total = state_of<Total>(call);
    if (total.count == 0) return;
    const Kernel& kernel = *total.kernel;
    const Row arguments = {kernel.arguments[0].is_float() ? Datum(double{total.approximate})
                                                          : Datum(Int128{total.exact}),
                           std::int64_t{total.count}};
    return_datum(call, kernel.compute(arguments), kernel.result);
  }

  static void keep_single(sqlite3_context* call, Values values) {
    auto& single = state_of<Single>(call);
    if (single.value) {
      raise(512,
            "Subquery returned more than 1 value. This is not permitted when the subquery follows "
            "=, !=, <, <= , >, >= or when the subquery is used as an expression.");
    }
    single.value = sqlite3_value_dup(values[0]);
  }

  static void give_single(sqlite3_context* call, Values /*values*/) {
    sqlite3_value* value = state_of<Single>(call).value;
    if (value) sqlite3_result_value(call, value);
    sqlite3_value_free(value);
  }
};

Kernels::Kernels(sqlite::Connection& connection) : connection_(connection) {
  sqlite3* handle = connection.handle();
  const auto add_scalar = [&](const char* name, int flags, auto function) {
    sqlite3_create_function(handle, name, -1, SQLITE_UTF8 | flags, this, function, nullptr,
                            nullptr);
  };
  add_scalar("weir", SQLITE_DETERMINISTIC, Calls::guarded<Calls::scalar>);
  add_scalar("weir_volatile", 0, Calls::guarded<Calls::scalar>);
  register_packed_rows(connection);
  sqlite3_create_function(handle, "weir_single", 1, SQLITE_UTF8, this, nullptr,
                          Calls::guarded<Calls::keep_single>,
                          Calls::guarded_result<Calls::give_single>);
  sqlite3_create_window_function(
      handle, "weir_total", -1, SQLITE_UTF8, this, Calls::guarded<Calls::accumulate<1>>,
      Calls::guarded_result<Calls::total>, Calls::guarded_result<Calls::total>,
      Calls::guarded<Calls::accumulate<-1>>, nullptr);
  sqlite3_create_window_function(
      handle, "weir_spread", 2, SQLITE_UTF8, this, Calls::guarded<Calls::deviate<1>>,
      Calls::guarded_result<Calls::spread>, Calls::guarded_result<Calls::spread>,
      Calls::guarded<Calls::deviate<-1>>, nullptr);
  sqlite3_create_window_function(handle, "weir_among", 2, SQLITE_UTF8, this,
                                 Calls::guarded<Calls::move_frame<true>>,
                                 Calls::guarded_result<Calls::give_from_frame<true>>,
                                 Calls::guarded_result<Calls::give_from_frame<false>>,
                                 Calls::guarded<Calls::move_frame<false>>, nullptr);
}

std::int64_t Kernels::add(Kernel kernel) {
  kernels_.emplace(++last_id_, std::move(kernel));
  return last_id_;
}

}  // namespace weir::tsql
