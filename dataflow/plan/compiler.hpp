#pragma once

#include "core/properties.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/growth.hpp"
#include "dataflow/sql/engine.hpp"
#include "pipelines/pipeline.hpp"

namespace weir::dataflow {

// A source or a sink, with its options worked out.
struct Terminal {
  std::string name;
  Value binding;  // Its entry in the definition, which names a dataset or a linked service.
  Properties options;
  Location where;

  // Refuses any option that is set, and is neither among `known` nor mere tuning.
  void accept(std::string_view known) const;
};

// A source's rows as they are stored, before its projection.
struct Scanned {
  Stream stream;
  bool by_position = false;  // The columns have no names of their own.
  bool is_text = false;
  NameMap<Type> shapes;  // Of columns that hold JSON, what their values are.
  std::vector<Audit> audits;
  std::vector<Suspicion> suspicions;
  // Says where a row is, given the first two of the stream's sort keys. It may be empty.
  std::function<std::string(std::int64_t file, std::int64_t row)> describe_position;
};

struct Sink : Terminal {
  Stream stream;
  std::string partitioning;  // key, hash or roundRobin; empty for none.
  std::int64_t partitions = 1;
  std::vector<Column> partition_keys;
  std::vector<std::pair<std::string, Type>> validated;  // The columns that its table must have.
  // The marks whose rows another sink takes, as where one updates and one inserts.
  std::set<Mark> taken_by_others;
  std::optional<Terminal> rejects;  // Where the rows go that its table does not take.

  // Whether its options let a row so marked change a table.
  [[nodiscard]] bool allows(Mark mark) const;
  [[nodiscard]] bool is_cache() const { return options.text("store") == "cache"; }
  [[nodiscard]] std::vector<std::string> list(std::string_view option) const;
};

// How scripts call a mark, and the option of a sink that allows it.
std::string_view verb_of(Mark mark);
std::string_view option_for(Mark mark);

// What compiling needs from outside the script.
class Environment {
public:
  virtual ~Environment() = default;

  virtual Scanned scan(const Terminal& source) = 0;
  virtual const pipelines::DataFlow& flowlet(const std::string& name) = 0;
  // If not, a source has only the columns that it declares, and none that would drift in.
  [[nodiscard]] virtual bool sees_data() const = 0;
  // With no arguments at hand: whether a run may give the parameter a value.
  [[nodiscard]] virtual bool may_be_given(const std::string& /*parameter*/) const { return false; }
  virtual Engine& engine() = 0;
  virtual void warn(Notice notice, const std::string& message) = 0;
  // A step has a hash that different rows may share.
  virtual void note_collision(const std::string& /*step*/, std::string_view /*function*/) {}
  // It is looked into once the whole flow is known.
  virtual void suspect(Suspicion suspicion) = 0;
};

// Turns the steps of one flow into streams, each when it is first wanted.
class Compiler {
public:
  // `arguments` are the values of its parameters. With none at all, one that a run may give is
  // its default, or else NULL.
  Compiler(Environment& outside, const pipelines::DataFlow& flow,
           const std::optional<NameMap<Expr>>& arguments, Ticks now,
           std::vector<Audit>& all_audits);

  // A step's name, or name@branch.
  const Stream& stream(const std::string& name);
  // In the order in which they are to be written.
  std::vector<Sink> sinks();
  // Empty if it counts as not given.
  static std::string argument_text(const Value& written);
  // The values that an activity or a flow gives as expression text.
  static NameMap<Expr> bind_arguments(const Value& given, Surroundings& caller);

  // For the steps.
  // For the rows that fail asserts, beside the sink that asks for it.
  void add_sink(Sink sink) { extra_sinks_.push_back(std::move(sink)); }
  [[nodiscard]] Terminal terminal(const Step& step);
  // Has these losses counted on the rows, and clears them.
  void audit(const Step& step, std::vector<Binder::Loss>& losses, const Stream& rows);
  // The streams that a flowlet gives for these inputs, by the names of its outputs.
  NameMap<Stream> compose(const pipelines::DataFlow& flowlet, const Value& parameters,
                          const std::vector<Stream>& inputs);

  Environment& environment;
  Surroundings surroundings;
  std::vector<Audit>& audits;

private:
  void load_libraries();
  void bind_parameters(const std::optional<NameMap<Expr>>& arguments);
  Expr default_of(const Syntax& parameter, bool may_be_given);
  void compile(const Step& step);
  bool draws_at_random(const NodePointer& node);
  const Step& find(const std::string& name) const;

  const pipelines::DataFlow& flow_;
  std::string text_;
  Script script_;
  NameMap<Stream> streams_;
  NameMap<Sink> sinks_;
  std::vector<Sink> extra_sinks_;
  std::vector<Stream> inputs_;  // Of a flowlet.
  std::vector<std::string> open_;
  std::set<NodePointer> searched_;  // For random values.
  QuerySizes sizes_;
  int depth_ = 0;
};

// A fault as ADF words it: "at Derive 'name': …". One that says where it is already is left so.
Error at_step(Error fault, std::string_view kind, std::string_view name);

}  // namespace weir::dataflow
