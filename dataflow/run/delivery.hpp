#pragma once

#include "dataflow/run/sinks.hpp"

namespace weir::dataflow {

// Writes all the sinks of a flow, so that a failure of one leaves every one as it was.
class Delivery {
public:
  explicit Delivery(Session& session) : session_(session), transactions_(session.transfer) {}

  // Computes a sink's rows. They come in the order in which they are to be written.
  // `rejects` is the folder for those that a table does not take.
  void add(const Sink& sink, const datasets::Endpoint& place,
           const std::optional<datasets::Endpoint>& rejects);
  void add_cache(const Sink& sink, const std::function<std::unique_ptr<SinkWriter>()>& prepare);
  void deliver();

  struct Outcome {
    std::int64_t rows = 0;
    Ticks duration = 0;
  };
  [[nodiscard]] Outcome outcome_of(std::size_t sink) const;

private:
  enum class Medium : std::uint8_t { Cache, Files, Delta, Table };
  struct Entry {
    const Sink& sink;
    std::optional<datasets::Endpoint> place;
    Medium medium;
    std::unique_ptr<SinkWriter> writer;
    Ticks duration = 0;
  };

  static void timed(Entry& entry, const std::function<void()>& work);
  void each(Medium medium, void (SinkWriter::*step)());
  void commit(Medium medium);
  void commit_tables();
  [[nodiscard]] bool is_repeatable() const;
  void check_overwrites();
  void report_written(const Entry& entry, std::size_t first);

  Session& session_;
  Transactions transactions_;
  std::vector<Entry> entries_;
};

// If the later of two sinks is certain to wipe out the rows of the earlier, the cause.
std::optional<Cause> find_overwrite(const Sink& earlier, const datasets::Endpoint& earlier_place,
                                    const Sink& later, const datasets::Endpoint& later_place);

}  // namespace weir::dataflow
