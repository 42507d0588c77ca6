#include <algorithm>
#include <variant>

#include "core/time_format.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/xml.hpp"

namespace weir::tsql {
namespace {

constexpr std::string_view kinds =
    "TABLE VIEW PROCEDURE FUNCTION TRIGGER INDEX SCHEMA SEQUENCE SYNONYM TYPE";

class Events {
public:
  Events(Context& context, std::string_view text) : context_(context), text_(text) {}

  void operator()(const ast::DefineTable& table) {
    const bool is_index = !table.creates && istarts_with(text_, "CREATE");
    if (is_index) return add("CREATE", "INDEX", table.name, table.constraints[0].name);
    add(table.creates ? "CREATE" : "ALTER", "TABLE", table.name);
  }

  void operator()(const ast::AlterTable& alter) {
    if (alter.kind == ast::AlterTable::Kind::Triggers) return;
    const bool drops_index =
        alter.kind == ast::AlterTable::Kind::DropConstraint && istarts_with(text_, "DROP");
    if (!drops_index && alter.kind != ast::AlterTable::Kind::Indexes)
      return add("ALTER", "TABLE", alter.table);
    add(drops_index ? "DROP" : "ALTER", "INDEX", alter.table,
        alter.names.empty() ? "ALL" : alter.names[0]);
  }

  void operator()(const ast::DefineObject& object) {
    add(object.may_replace && context_.find(object.name) ? "ALTER" : "CREATE", object.kind,
        object.name);
  }

  void operator()(const ast::DefineSequence& sequence) {
    add(sequence.creates ? "CREATE" : "ALTER", "SEQUENCE", sequence.name);
  }

  void operator()(const ast::Drop& drop) {
    for (const ast::Name& name : drop.names) {
      if (!drop.if_exists || is_one_of(drop.kind, "SCHEMA TYPE") || context_.find(name))
        add("DROP", drop.kind, name);
    }
  }

  void operator()(const ast::Select& select) {
    if (select.query.into) add("CREATE", "TABLE", *select.query.into);
  }

  template <class Other>
  void operator()(const Other& /*other*/) {}

  std::vector<DefinitionEvent> events;

private:
  // With an `index`, `name` is its table's.
  void add(const std::string& verb, const std::string& kind, const ast::Name& name,
           const std::string& index = "") {
    if (name.is_temporary() || name.is_global()) return;
    const auto element = [](std::string_view tag, std::string_view text) {
      return cat("<", tag, ">", xml_escaped(std::string(text)), "</", tag, ">");
    };
    events.push_back(
        {verb, kind,
         cat("<EVENT_INSTANCE>", element("EventType", cat(verb, "_", kind)),
             element("PostTime",
                     format_timestamp({context_.clock.now()}, "yyyy-MM-ddTHH:mm:ss.fff")),
             element("SPID", "51"), element("ServerName", "weir"), element("LoginName", "dbo"),
             element("UserName", "dbo"), element("DatabaseName", context_.database->name),
             element("SchemaName", name.schema.empty() ? "dbo" : name.schema),
             element("ObjectName", index.empty() ? name.object : index),
             element("ObjectType", kind),
             index.empty() ? "" : element("TargetObjectName", name.object), "<TSQLCommand>",
             element("CommandText", text_), "</TSQLCommand></EVENT_INSTANCE>")});
  }

  Context& context_;
  std::string_view text_;
};

}  // namespace

bool DefinitionEvent::is_among(const std::vector<std::string>& events_and_groups) const {
  return std::ranges::any_of(events_and_groups, [&](const std::string& name) {
    if (name == "DDL_TABLE_VIEW_EVENTS") return is_one_of(kind, "TABLE VIEW INDEX");
    return name == "DDL_DATABASE_LEVEL_EVENTS" || name == cat("DDL_", kind, "_EVENTS") ||
           name == cat(verb, "_", kind);
  });
}

void check_event_name(const std::string& name) {
  for (const std::string& kind : split(kinds, " ")) {
    for (const char* verb : {"CREATE", "ALTER", "DROP"}) {
      if (DefinitionEvent{verb, kind}.is_among({name})) return;
    }
  }
  refuse("triggers for the event " + name);
}

std::vector<DefinitionEvent> events_of(Context& context, const ast::Statement& statement,
                                       std::string_view text) {
  Events found(context, text);
  std::visit(found, statement.body);
  return std::move(found.events);
}

}  // namespace weir::tsql
