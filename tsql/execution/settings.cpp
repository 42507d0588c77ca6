#include <cstdint>
#include "tsql/execution/interpreter.hpp"
#include "tsql/values/convert.hpp"

// The part of the interpreter that changes the session: SET and USE.
namespace weir::tsql {

// A script for one database often starts by naming it, whatever weir calls it, and its procedures
// may use that name too. A pipeline that names another means another.
void Interpreter::use_database(const ast::Name& name) {
  if (context_.database->answers_to(name.object)) return;
  if (OpenDatabase* other = context_.builds ? nullptr : context_.find_database(name.object)) {
    context_.database = other;
    context_.collation = other->collation();
    return;
  }

  const bool of_server = is_one_of(name.object, "master tempdb msdb");
  if (of_server && (context_.builds || context_.defers_locks)) return;
  if (!context_.runs_script) refuse(cat("switching to another database (USE ", name.object, ")"));
  if (!context_.builds || !adopt_name(context_, name.object))
    context_.warn(Notice::SqlUsePassedOver,
                  cat("USE ", name.object, " was passed over: the script runs in '",
                      context_.database->name, "'."));
}

void Interpreter::set_switch(const std::string& option, bool on) {
  static const NameMap<bool Settings::*> switches = {
      {"ANSI_NULLS", &Settings::ansi_nulls},
      {"ANSI_PADDING", &Settings::ansi_padding},
      {"ANSI_WARNINGS", &Settings::ansi_warnings},
      {"ARITHABORT", &Settings::arith_abort},
      {"CURSOR_CLOSE_ON_COMMIT", &Settings::closes_cursors},
      {"FMTONLY", &Settings::format_only},
      {"IMPLICIT_TRANSACTIONS", &Settings::implicit_transactions},
      {"NOCOUNT", &Settings::no_count},
      {"NOEXEC", &Settings::no_exec},
      {"QUOTED_IDENTIFIER", &Settings::quoted_identifier},
      {"SHOWPLAN_TEXT", &Settings::show_plan},
      {"XACT_ABORT", &Settings::xact_abort}};
  context_.settings.*switches.at(option) = on;
}

// These two have the same names for months and days.
void Interpreter::set_language(const std::string& name) {
  Settings& settings = context_.settings;
  const bool is_british = iequals(name, "British") || iequals(name, "British English");
  if (!is_british && !is_one_of(name, "us_english English")) refuse("SET LANGUAGE " + name);
  settings.is_british = is_british;
  settings.date_order = is_british ? DateOrder::DayMonthYear : DateOrder::MonthDayYear;
  settings.first_weekday = is_british ? 1 : 7;
}

void Interpreter::change_setting(const ast::Command& command) {
  using enum ast::Command::Kind;
  Settings& settings = context_.settings;
  const auto text = [&] {
    return display(evaluate_as(command.arguments[0], text_type(true)), text_type(true));
  };
  const auto number = [&] { return parse_integer(text()).value_or(-1); };

  switch (command.kind) {
    case Switch: set_switch(command.name.object, command.on); break;
    case Isolation: settings.holds_read_locks = command.on; break;
    case Language: set_language(text()); break;
    case RowCount:
      if (number() < 0)
        raise(507, "Invalid argument for SET ROWCOUNT. Must be a non-null non-negative integer.");
      settings.row_limit = number() == 0 ? -1 : number();
      break;
    case TextSize:
      settings.text_size = number() == 0 ? 4096 : number();
      if (settings.text_size >= INT32_MAX) settings.text_size = -1;
      break;
    case ContextInfo:
      context_.context_info = evaluate_as(command.arguments[0], {TypeId::Binary, 128});
      break;
    case DateFirst: {
      const Datum day = evaluate_as(command.arguments[0], Type::of(TypeId::Int));
      if (is_null(day) || as_integer(day) < 1 || as_integer(day) > 7)
        raise(2742, "SET DATEFIRST is out of range.");
      settings.first_weekday = static_cast<int>(as_integer(day));
      break;
    }
    case DateFormat: {
      static const NameMap<DateOrder> orders = {{"mdy", DateOrder::MonthDayYear},
                                                {"dmy", DateOrder::DayMonthYear},
                                                {"ymd", DateOrder::YearMonthDay}};
      const std::string order = text();
      if (!orders.contains(order))
        refuse("SET DATEFORMAT " + order, "give CONVERT a style, such as 103");
      settings.date_order = orders.at(order);
      break;
    }
    case IdentityInsert: {
      ObjectPointer table = context_.table(command.name);
      if (!table->identity())
        raise(8106, cat("Table '", table->full_name(),
                        "' does not have the identity property. Cannot perform SET operation."));
      if (command.on ||
          (settings.identity_insert && settings.identity_insert->sql() == table->sql()))
        settings.identity_insert = command.on ? std::move(table) : nullptr;
      break;
    }
    default:
      // An init script that starts by dropping its database has an empty one already.
      if (!context_.builds)
        refuse("DROP DATABASE",
               "weir sql --rebuild makes the database again from its init scripts");
  }
}

}  // namespace weir::tsql
