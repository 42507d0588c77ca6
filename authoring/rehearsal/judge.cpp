#include "authoring/rehearsal/judge.hpp"

#include <algorithm>

#include "authoring/guess.hpp"
#include "authoring/rehearsal/names.hpp"
#include "authoring/rehearsal/sql_pieces.hpp"
#include "expressions/evaluator.hpp"
#include "expressions/functions.hpp"

namespace weir::authoring {
namespace {

using expressions::Node;
using Blame = Fault::Blame;

// SQL Server's numbers for a statement that is wrong whatever its tables hold.
constexpr std::string_view syntax_errors = "102 105 113 137 156 4145 8120 8127 1033";
constexpr std::string_view argument_errors = "201 8144 8145";

std::string key_of(const Outline& outline, const Step& step) {
  return cat(outline.pipeline.name, "/", step.activity.name);
}

bool has_handler(const Step& step) {
  const auto place = static_cast<std::size_t>(&step.activity - step.block.activities.data());
  const auto takes_failure = [&](const pipelines::Dependency& dependency) {
    return dependency.on == place &&
           std::ranges::contains(dependency.met_by, pipelines::Outcome::Failed);
  };
  const auto handles = [&](const pipelines::Activity& other) {
    return std::ranges::any_of(other.depends_on, takes_failure);
  };
  return std::ranges::any_of(step.block.activities, handles) ||
         (step.container && has_handler(*step.container));
}

Result<Value> try_evaluate(const Node& node, const Expression& whole,
                           const engine::Pause& pause) try {
  return expressions::evaluate(node, whole.source.string(), pause.scope);
} catch (const Error& error) {
  return std::unexpected(error);
}

// Whether it is a call of activity() or variables() that no run could answer.
bool reads_what_cannot_be_there(const Outline& outline, const Step& step, const Node& call) {
  if (!call.function || call.children.empty() || !call.children[0].value.is_string()) return false;
  const std::string& name = call.children[0].value.string();
  if (call.function->name == "variables")
    return !pipelines::find_declaration(outline.pipeline.variables, name);
  if (call.function->name != "activity") return false;

  const Step* read = outline.find(name);
  return !read || (read->within("ForEach") && !step.within("ForEach"));
}

// The innermost part of an expression that fails as the whole does. Null if the whole does not.
const Node* failing_part(const Node& node, const Expression& whole, const engine::Pause& pause) {
  const Result<Value> result = try_evaluate(node, whole, pause);
  if (result || result.error().excerpt != pause.cause->excerpt) return nullptr;

  for (const Node& child : node.children) {
    if (const Node* inner = failing_part(child, whole, pause)) return inner;
  }
  return &node;
}

}  // namespace

std::optional<Blame> blame_on_weir(const Error& error) {
  if (error.loss) return Blame::Loss;
  if (error.need() || error.first_code() == "TemplateParameterMissing") return Blame::Feature;
  return std::nullopt;
}

void Judge::note_start(const Outline& outline, const Step& step, const Supplied& supplied) {
  provenance.note_start(outline, step, supplied.source.is_made_up || supplied.sink.is_made_up);
  supplied_[key_of(outline, step)] = supplied;
}

const Supplied& Judge::supplied_to(const Outline& outline, const Step& step) const {
  static const Supplied nothing;
  const auto found = supplied_.find(key_of(outline, step));
  return found == supplied_.end() ? nothing : found->second;
}

// Whether a member that an expression reads would be missing with real data too.
bool Judge::is_never_there(const Outline& outline, const Step& step, const Node& access,
                           const Value& base) const {
  const std::string& name = access.children[1].value.string();
  const std::vector<Reading> readings = readings_in(access.children[0]);
  if (name.empty() || !base.is_object() || readings.empty()) return false;

  // It is the last of them that the members are read from.
  const Reading& reading = readings.back();
  const auto is_meant = [&](const Object::Member& member) {
    return is_slip_for(name, member.first);
  };
  const bool is_slip = std::ranges::any_of(base.object(), is_meant);
  if (reading.function == "pipeline") return reading.members.empty() && is_slip;

  const Step* source = activity_behind(outline, step, reading);
  if (!source) return false;
  const bool is_row = reading.function == "item" || reading.members.size() > 1;
  if (is_row)
    return source->is("Lookup Script GetMetadata") &&
           (is_slip || supplied_to(outline, *source).source.is_closed);

  // A Lookup has its rows under one name or the other, but has no first row if it found none.
  if (source->is("Lookup")) return !iequals(name, "firstRow") || base.object().find("value");
  if (!source->is("GetMetadata")) return is_slip;
  return std::ranges::none_of(source->settings()["fieldList"].array(),
                              [&](const Value& field) { return iequals(field.string(), name); });
}

bool Judge::is_own_expression(const Outline& outline, const Step& step,
                              const engine::Pause& pause) const {
  const bool is_by_chance = provenance.is_reached_by_chance(outline, step);
  for (const Expression& expression : expressions_in(step.own_json())) {
    const Node* part = failing_part(expression.root, expression, pause);
    if (!part) continue;
    if (reads_what_cannot_be_there(outline, step, *part)) return true;

    const bool is_access = part->kind == Node::Kind::Access;
    if (!provenance.is_doubtful(outline, step, *part)) return is_access || !is_by_chance;
    return is_access &&
           is_never_there(outline, step, *part,
                          try_evaluate(part->children[0], expression, pause).value_or(Value()));
  }
  return !is_by_chance && !provenance.is_doubtful(outline, step, step.own_json());
}

// Whether nothing that was made up has had a say in the syntax or the columns of its SQL.
bool Judge::is_sql_as_written(const Outline& outline, const Step& step) const {
  for (const SqlText& sql : sql_of(step.own_json())) {
    const std::vector<Piece> pieces = pieces_of(sql.text);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const auto& computed = pieces[i].computed;
      if (!computed || !provenance.is_doubtful(outline, step, *computed)) continue;

      const auto [before, after] = text_around(pieces, i);
      if (!is_harmless_in_sql(before, after)) return false;
    }
  }
  return true;
}

bool Judge::is_own(const Outline& outline, const Step& step, const engine::Pause& pause) const {
  const std::string& code = pause.cause->first_code();
  const auto& [source, sink, never_binds] = supplied_to(outline, step);
  const Value own = step.own_json();
  const auto is_sure = [&](const Value& json) {
    return !provenance.is_doubtful(outline, step, json);
  };

  // Authors also raise errors with THROW, or with an expression that cannot be evaluated. Such a
  // thing is a fault only if the run was bound to come to it.
  const bool is_bound_to_happen = faults.empty() && !provenance.is_reached_by_chance(outline, step);
  if (step.is("Fail")) return is_bound_to_happen;
  if (code == "InvalidTemplate") return is_own_expression(outline, step, pause);
  if (never_binds) return true;
  if (code == "ActionTimedOut") return false;
  if (!source.is_made_up && !sink.is_made_up && is_sure(own) && is_bound_to_happen) return true;

  // From here on, some of what it met was made up, and only a few faults are beyond that.
  if (!is_sql_as_written(outline, step) || !is_sure(own["translator"])) return false;
  if (is_one_of(code, syntax_errors)) return !sql_of(own).empty();
  if (is_one_of(code, argument_errors))
    return is_sure(own["storedProcedureName"]) && source.is_closed;
  if (code == "UserErrorInvalidColumnMappingColumnNotFound") return source.is_closed;
  if (code == "UserErrorInvalidColumnName")
    return sink.is_closed && (source.is_closed || !own["translator"]["mappings"].array().empty());
  return source.has_mistake || sink.has_mistake;
}

void Judge::note_wrong_script(const Outline& outline, const Step& step) {
  supplied_[key_of(outline, step)].never_binds = true;
}

void Judge::note_failure(const Outline& outline, const Step& step, const engine::Pause& pause) {
  // A container or a caller only passes on the failure of something inside it.
  const bool passes_on = step.is(pipelines::calling_types) ? pause.cause->code == "BadRequest"
                                                           : pause.cause->code == "ActionFailed";
  if (passes_on && !faults.empty()) return;

  Fault fault{.error = *pause.cause,
              .activity = key_of(outline, step),
              .is_handled = has_handler(step),
              .is_on_purpose = step.is("Fail")};
  const auto& [source, sink, never_binds] = supplied_to(outline, step);
  if (const auto& lack = source.lack ? source.lack : sink.lack; lack && !fault.error.need()) {
    fault.error = lack->at(fault.error.where);
    fault.blame = blame_on_weir(fault.error).value_or(Blame::MadeUp);
  } else {
    fault.blame = blame_on_weir(fault.error)
                      .value_or(is_own(outline, step, pause) ? Blame::Pipeline : Blame::MadeUp);
  }
  faults.push_back(std::move(fault));
}

const Fault* Judge::main_fault() const {
  if (faults.empty()) return nullptr;

  // A later failure may come of an earlier one, so a fault of the pipeline's counts if it is first.
  // But one that was handled does not explain a run that has also failed in another way.
  const auto is_other = [](const Fault& fault) {
    return fault.blame != Blame::Pipeline && !fault.is_on_purpose;
  };
  const auto other = std::ranges::find_if(faults, is_other);
  const bool is_beside_the_point = faults[0].blame == Blame::Pipeline && faults[0].is_handled;
  return is_beside_the_point && other != faults.end() ? &*other : faults.data();
}

}  // namespace weir::authoring
