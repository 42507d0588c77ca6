#include <algorithm>

#include <mutex>
#include "core/encoding.hpp"
#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/binding/type_facts.hpp"
#include "tsql/change_log.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"
#include "tsql/values/variant.hpp"

namespace weir::tsql {
namespace {

const Type int_type = Type::of(TypeId::Int);
const Type bigint = Type::of(TypeId::BigInt);

Typed first_not_null(const std::vector<Typed>& values) {
  if (values[0].constant && !is_null(*values[0].constant)) return values[0];
  std::string sql;
  for (const Typed& value : values) sql += cat(sql.empty() ? "coalesce(" : ", ", value.sql);
  return {.sql = sql + ")",
          .type = values[0].type,
          .collating = collating_of(values),
          .is_json = values[0].is_json};
}

Typed coalesce(FunctionCall& call) {
  if (call.binder.unify(call.arguments).is_null()) {
    raise(4127,
          "At least one of the arguments to COALESCE must be an expression that is not the NULL "
          "constant.");
  }
  return first_not_null(call.arguments);
}

// Unlike COALESCE, this keeps the type of its first argument, even if the second is cut to fit.
Typed if_null(FunctionCall& call) {
  if (call.type(0).is_null()) return call.arguments[1];
  return first_not_null(
      {call.arguments[0], call.binder.converted(call.arguments[1], call.type(0))});
}

Typed null_if(FunctionCall& call) {
  const Typed& value = call.arguments[0];
  return {.sql = cat("CASE WHEN ", bind_comparison(call.binder, "=", value, call.arguments[1]),
                     " THEN NULL ELSE ", value.sql, " END"),
          .type = value.type,
          .collating = value.collating};
}

Typed choose(FunctionCall& call) {
  std::string sql = "CASE " + call.takes("i").arguments[0].sql;
  call.arguments.erase(call.arguments.begin());
  const Type type = call.binder.unify(call.arguments);
  for (std::size_t i = 0; i < call.arguments.size(); ++i)
    sql += cat(" WHEN ", i + 1, " THEN ", call.arguments[i].sql);
  return {sql + " END", type};
}

// NULLs are passed over, where SQLite's own max and min of several values would give NULL.
Typed extreme(FunctionCall& call) {
  const Type type = call.binder.unify(call.arguments);
  const Typed any = first_not_null(call.arguments);
  if (call.arguments.size() == 1) return call.arguments[0];
  std::vector<std::string> terms;
  for (const Typed& value : call.arguments)
    terms.push_back(Typed{.sql = cat("ifnull(", value.sql, ", ", any.sql, ")"),
                          .type = type,
                          .collating = any.collating}
                        .collated());
  return {cat(call.name == "LEAST" ? "min(" : "max(", join(terms, ", "), ")"), type};
}

Typed row_version(FunctionCall& call) {
  const std::int64_t number =
      call.binder.context.catalog().row_version() + (call.name == "@@DBTS" ? 0 : 1);
  return call.binder.cast(call.binder.constant(bigint, number), {TypeId::Binary, 8});
}

Typed current_version(FunctionCall& call) {
  Context& context = call.binder.context;
  const bool tracks = context.catalog().database()->tracking != Tracking::Off;
  return call.binder.constant(
      bigint, tracks ? Datum(ChangeLog::current_version(*context.database)) : Datum());
}

Typed least_version(FunctionCall& call) {
  return call.takes("i").gives(bigint, [&context = call.binder.context](Arguments a) -> Datum {
    const ObjectPointer table = context.catalog().find(as_integer(a[0]));
    if (!table || table->tracking == Tracking::Off) return {};
    return context.catalog().counter(-table->id).value_or(0);
  });
}

// No mask stands for every column.
Typed is_in_mask(FunctionCall& call) {
  return call.binder.apply(
      call.name, int_type, call.takes("i").arguments,
      [](Arguments a) -> Datum {
        if (is_null(a[0])) return {};
        if (is_null(a[1])) return std::int64_t{1};
        const std::string& mask = as_string(a[1]);
        for (std::size_t at = 4; at + 1 < mask.size(); at += 4) {
          if (static_cast<unsigned char>(mask[at]) + (mask[at + 1] * 256) == as_integer(a[0]))
            return std::int64_t{1};
        }
        return std::int64_t{0};
      },
      Binder::Nulls::AreSeen);
}

Typed cursor_status(FunctionCall& call) {
  return call.takes("tt").gives(
      Type::of(TypeId::SmallInt), [&context = call.binder.context](Arguments a) -> std::int64_t {
        const auto& cursors =
            iequals(as_string(a[0]), "global") ? context.global_cursors : context.frame().cursors;
        const auto found = cursors.find(as_string(a[1]));
        if (found == cursors.end()) return -3;
        const auto& rows = found->second.rows;
        return !rows ? -1 : rows->rows.empty() ? 0 : 1;
      });
}

Typed trigger_level(FunctionCall& call) {
  return call.takes("i").gives(
      int_type, [&context = call.binder.context](Arguments a) -> std::int64_t {
        return std::ranges::count_if(context.frames, [&](const Frame& frame) {
          return frame.firing && (a.empty() || frame.procedure->id == as_integer(a[0]));
        });
      });
}

Typed session_number(FunctionCall& call) {
  const Context& context = call.binder.context;
  std::int64_t number = context.row_count;
  if (call.name == "@@FETCH_STATUS") number = context.fetch_status;
  if (call.name == "@@CURSOR_ROWS") number = context.cursor_rows;
  if (call.name == "@@DATEFIRST") number = context.settings.first_weekday;
  if (call.name == "@@NESTLEVEL") number = std::ssize(context.frames) - 1;
  if (call.name == "@@MAX_PRECISION") number = max_decimal_digits;
  if (call.name == "@@TEXTSIZE") number = context.settings.text_size;
  if (call.name == "@@SPID") number = 51;  // The first that a server gives to a user.
  if (call.name == "@@ERROR") number = context.last_error;
  if (call.name == "@@TRANCOUNT") number = context.transaction_count;
  if (call.name == "XACT_STATE")
    number = context.doomed ? -1 : context.transaction_count > 0 ? 1 : 0;
  return call.binder.constant(call.name == "ROWCOUNT_BIG" ? Type::of(TypeId::BigInt) : int_type,
                              number);
}

Typed last_identity(FunctionCall& call) {
  Context& context = call.binder.context;
  const auto value =
      call.name == "@@IDENTITY" ? context.last_identity : context.frame().scope_identity;
  return call.binder.constant(decimal_type(max_decimal_digits, 0),
                              value ? Datum(Int128{*value}) : Datum());
}

Typed error_detail(FunctionCall& call) {
  const auto& caught = call.binder.context.caught;
  const bool text = is_one_of(call.name, "ERROR_MESSAGE ERROR_PROCEDURE");
  Datum value;
  if (!caught.empty()) {
    const SqlError& error = caught.back();
    if (call.name == "ERROR_MESSAGE") value = error.message;
    if (call.name == "ERROR_PROCEDURE" && !error.procedure.empty()) value = error.procedure;
    if (call.name == "ERROR_NUMBER") value = std::int64_t{error.number};
    if (call.name == "ERROR_SEVERITY") value = std::int64_t{error.severity};
    if (call.name == "ERROR_STATE") value = std::int64_t{error.state};
    if (call.name == "ERROR_LINE") value = std::int64_t{error.line};
  }
  return call.binder.constant(text ? text_type(true, 4000) : int_type, std::move(value));
}

Typed procedure_id(FunctionCall& call) {
  const ObjectPointer& procedure = call.binder.context.frame().procedure;
  return call.binder.constant(int_type, procedure ? procedure->id : 0);
}

Typed new_id(FunctionCall& call) {
  return call.binder.apply_for_each_row(Type::of(TypeId::UniqueIdentifier),
                                        [] { return upper(new_guid()); });
}

// SQL Server orders GUIDs by their last two groups first, so a count that only rises goes there.
Typed new_sequential_id(FunctionCall& call) {
  return call.binder.apply_for_each_row(Type::of(TypeId::UniqueIdentifier), [] {
    static std::mutex mutex;
    static Ticks last = 0;
    const std::scoped_lock lock(mutex);
    last = std::max(last + 1, Clock().now());
    const std::string count = to_hex(ordered_bytes(last).substr(8));
    return upper(cat(new_guid().substr(0, 19), count.substr(12), "-", count.substr(0, 12)));
  });
}

Typed session_context(FunctionCall& call) {
  return call.binder.apply_later(call.name, Type::of(TypeId::Variant), call.takes("t").arguments,
                                 [&values = call.binder.context.session_values](Arguments a) {
                                   const auto found =
                                       is_null(a[0]) ? values.end()
                                                     : values.find(unicode_lower(as_string(a[0])));
                                   return found == values.end() ? Datum() : found->second;
                                 });
}

Typed context_info(FunctionCall& call) {
  return call.binder.constant({TypeId::VarBinary, 128}, call.binder.context.context_info);
}

Typed event_data(FunctionCall& call) {
  const std::string* xml = call.binder.context.frame().event_data;
  return call.binder.constant(Type::of(TypeId::Xml), xml ? Datum(*xml) : Datum());
}

Typed variant_property(FunctionCall& call) {
  const Type variant = Type::of(TypeId::Variant);
  call.arguments[0] = call.binder.converted(call.arguments[0], variant);
  return call.takes("_t").gives(variant,
                                [collation = call.binder.context.collation](Arguments a) -> Datum {
                                  const Type type = unpack_variant(as_string(a[0])).type;
                                  const std::string property = lower(as_string(a[1]));
                                  const Type name_type = text_type(true, 128);
                                  if (property == "basetype")
                                    return pack_variant(std::string(type.name()), name_type);
                                  if (property == "precision")
                                    return pack_variant(type_precision(type), int_type);
                                  if (property == "scale")
                                    return pack_variant(std::int64_t{type.scale}, int_type);
                                  if (property == "maxlength")
                                    return pack_variant(std::int64_t{type.byte_size()}, int_type);
                                  if (property == "collation" && type.is_text())
                                    return pack_variant(collation.name(), name_type);
                                  if (property == "totalbytes")
                                    refuse("the property TotalBytes of a sql_variant");
                                  return {};
                                });
}

constexpr Builtin table[] = {
    {"CONTEXT_INFO", 0, 0, context_info},
    {"EVENTDATA", 0, 0, event_data},
    {"NEWSEQUENTIALID", 0, 0, new_sequential_id},
    {"SESSION_CONTEXT", 1, 1, session_context},
    {"SQL_VARIANT_PROPERTY", 2, 2, variant_property},
    {"@@PROCID", 0, 0, procedure_id},
    {"@@ROWCOUNT ROWCOUNT_BIG @@ERROR @@TRANCOUNT XACT_STATE @@FETCH_STATUS @@CURSOR_ROWS "
     "@@DATEFIRST @@NESTLEVEL @@SPID @@MAX_PRECISION @@TEXTSIZE",
     0, 0, session_number},
    {"@@DBTS MIN_ACTIVE_ROWVERSION", 0, 0, row_version},
    {"CHANGE_TRACKING_CURRENT_VERSION", 0, 0, current_version},
    {"CHANGE_TRACKING_IS_COLUMN_IN_MASK", 2, 2, is_in_mask},
    {"CHANGE_TRACKING_MIN_VALID_VERSION", 1, 1, least_version},
    {"CHOOSE", 2, 254, choose},
    {"CURSOR_STATUS", 2, 2, cursor_status},
    {"GREATEST LEAST", 1, 254, extreme},
    {"TRIGGER_NESTLEVEL", 0, 1, trigger_level},
    {"COALESCE", 2, 500, coalesce},
    {"ERROR_NUMBER ERROR_MESSAGE ERROR_SEVERITY ERROR_STATE ERROR_LINE ERROR_PROCEDURE", 0, 0,
     error_detail},
    {"ISNULL", 2, 2, if_null},
    {"NEWID", 0, 0, new_id},
    {"NULLIF", 2, 2, null_if},
    {"SCOPE_IDENTITY @@IDENTITY", 0, 0, last_identity},
};

}  // namespace

std::span<const Builtin> system_builtins() { return table; }

}  // namespace weir::tsql
