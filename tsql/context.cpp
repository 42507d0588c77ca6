#include "tsql/context.hpp"

#include <ranges>

#include <cerrno>
#include <csignal>
#include "core/encoding.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {

namespace {

// A ##table records the process of its session, which may have died without dropping it.
bool is_abandoned(const CatalogObject& table) {
  return ::kill(static_cast<pid_t>(parse_integer(table.option("PROCESS")).value_or(0)), 0) != 0 &&
         errno == ESRCH;
}

}  // namespace

Context::Context(const Path& path, std::string name, Clock time, std::stop_token token)
    : clock(time),
      stop(std::move(token)),
      connection(path, stop),
      statements(connection),
      kernels(connection),
      lookups(connection, kernels),
      frames(1) {
  register_collations(connection, collation);
  Catalog::format_of(connection, path, "main.");
  session_id = new_guid();
  // The log is synced once, when the session finishes, and not for each statement of a loop.
  connection.execute("PRAGMA synchronous = NORMAL");
  // Not `temp`: a new table there would abort any query that is running, and a function that a
  // query calls may declare one.
  connection.execute("ATTACH '' AS work");
  database = &databases.emplace_back(connection, std::move(name), path, "main.");
}

Catalog& Context::catalog(bool temporary) {
  if (!temporary) return database->catalog;
  // A rollback takes these tables with it, if they were made inside its transaction.
  if (statements.integer("SELECT count(*) FROM work.sqlite_schema WHERE name = 'weir_state'") ==
      0) {
    Catalog::create(connection, true);
  }
  if (!temporaries_) temporaries_.emplace(connection, Catalog::temporary_store);
  return *temporaries_;
}

Catalog& Context::catalog_of(const CatalogObject& object) {
  return object.temporary ? catalog(true) : database_of(object).catalog;
}

void Context::start_work() {
  transaction_time = clock.now();
  for (OpenDatabase& open : databases) {
    open.change_version.reset();
    open.capture_number.reset();
    open.captured_rows = 0;
  }
}

NameMap<RowCursor>* Context::cursors_with(const std::string& name) {
  if (frame().cursors.contains(name)) return &frame().cursors;
  return global_cursors.contains(name) ? &global_cursors : nullptr;
}

void Context::check_stop() const {
  if (stop.stop_requested()) throw interrupted();
}

void Context::check_not_doomed() const {
  if (!doomed) return;
  raise(3930,
        "The current transaction cannot be committed and cannot support operations that write to "
        "the log file. Roll back the transaction.");
}

ObjectPointer Context::find(const ast::Name& name) {
  if (name.is_global()) {
    ObjectPointer shared = databases[0].catalog.find(global_temporaries, name.object);
    return shared && !is_abandoned(*shared) ? shared : nullptr;
  }
  Catalog& home = database_of(name).catalog;
  if (const auto passed = frame().passed_tables.find(name.object);
      passed != frame().passed_tables.end())
    return catalog(true).find(cat(passed->second.first), passed->second.second);
  if (name.is_temporary()) {
    for (const Frame& owner : frames | std::views::reverse) {
      ObjectPointer found = catalog(true).find(cat(owner.id), name.object);
      if (found || name.object.starts_with('@')) return found;
    }
    return nullptr;
  }
  if (!name.schema.empty()) return home.find(name.schema, name.object);
  const ObjectPointer& procedure = frame().procedure;
  const ObjectPointer near = procedure ? home.find(procedure->schema, name.object) : nullptr;
  return near ? near : home.find("dbo", name.object);
}

ObjectPointer Context::resolve(const ast::Name& name) {
  ObjectPointer found = find(name);
  if (!found || found->kind != "SYNONYM") return found;
  const Override home(database, &database_of(*found));
  ObjectPointer target = find(parse_name(found->source));
  if (!target) raise(5313, cat("Synonym '", name.text(), "' refers to an invalid object."));
  return target;
}

ObjectPointer Context::find_type(const ast::Name& name) {
  return catalog().find_type(name.schema.empty() ? "dbo" : name.schema, name.object);
}

UserTypes Context::user_types() {
  return [this](const ast::Name& name) {
    const ObjectPointer type = find_type(name);
    return type ? type->source : "";
  };
}

const ast::Module& Context::module(const CatalogObject& object) {
  const auto known = modules_.find(object.source);
  if (known != modules_.end()) return known->second;
  return modules_[object.source] = parse_module(object.source, user_types());
}

ObjectPointer Context::relation(const ast::Name& name) {
  ObjectPointer found = resolve(name);
  if (found && is_one_of(found->kind, "TABLE VIEW")) return found;
  std::vector<std::string> names;
  std::string hint;
  for (const ObjectPointer& object : database_of(name).catalog.all()) {
    if (!is_one_of(object->kind, "TABLE VIEW")) continue;
    names.push_back(object->full_name());
    if (same_name(object->name, name.object))
      hint = cat("did you mean '", object->full_name(), "'?");
  }
  if (hint.empty())
    hint = did_you_mean(cat(name.schema.empty() ? "dbo" : name.schema, ".", name.object), names);
  if (names.empty())
    hint = "this database has no tables; name its scripts under init: in weir.yaml";
  raise(208, cat("Invalid object name '", name.text(), "'."), hint);
}

ObjectPointer Context::table(const ast::Name& name) {
  ObjectPointer found = relation(name);
  if (found->kind != "TABLE") refuse(cat("loading rows into a view (", name.text(), ")"));
  return found;
}

// A function's statements need nothing of their own: any fault ends the statement that called it.
Atomic::Atomic(Context& context, OpenDatabase* written)
    : context_(context),
      nested_(context.connection.in_transaction()),
      finished_(context.function_depth > 0) {
  if (finished_ && written)
    raise(443, "Invalid use of a side-effecting operator within a function.");
  if (finished_) return;
  if (written) context.check_not_doomed();

  if (nested_) {
    if (written) context.lock(*written);
    context.statements.run("SAVEPOINT statement");
  } else {
    context.begin(written);
  }
  if (context.transaction_count == 0) context.start_work();
}

Atomic::~Atomic() {
  if (!finished_)
    context_.connection.undo(nested_ ? "ROLLBACK TO statement; RELEASE statement" : "ROLLBACK");
}

void Atomic::commit() {
  if (!finished_) nested_ ? context_.statements.run("RELEASE statement") : context_.commit();
  finished_ = true;
}

}  // namespace weir::tsql
