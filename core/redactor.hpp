#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/value.hpp"

namespace weir {

constexpr std::string_view masked = "**********";

// Keeps known secrets out of whatever is stored or shown. Safe to share between threads.
//
// Redactors nest as their secrets' lives do: the process has those of weir.yaml, a run has its
// parameters, and an attempt has the credentials that it sends.
class Redactor {
public:
  Redactor() = default;
  // It also masks what `outer` does, which must outlive it.
  explicit Redactor(const Redactor* outer) : outer_(outer) {}

  void add(std::string_view secret);
  // Takes over those of `inner`'s own secrets that show in a value which outlives it.
  void adopt(const Redactor& inner, const Value& value);
  // Says which texts stand in the definitions. Those are treated as `redact_definition` does.
  void set_definitions(std::function<bool(const std::string&)> is_written);

  [[nodiscard]] std::string redact(const std::string& text) const;
  // Also masks what its place shows to be a credential: see core/credentials.hpp.
  [[nodiscard]] Value redact(const Value& value) const;
  [[nodiscard]] Error redact(Error error) const;
  // For rows that the user has asked to see: only the known secrets.
  [[nodiscard]] Value redact_data(const Value& value) const;
  // For what an author wrote. There the secret `test` is not a part of `test_orders`, and a name
  // is never one.
  [[nodiscard]] Value redact_definition(const Value& value) const;

private:
  enum class Match : std::uint8_t { Anywhere, WholeWords, KnownOnly };
  struct Span {
    std::size_t start;
    std::size_t end;
  };

  void find_own(std::string_view text, std::vector<Span>& found) const;
  [[nodiscard]] bool is_written(const std::string& text) const;
  // Each gives nothing if there is nothing to mask, so that what was shared stays shared.
  [[nodiscard]] std::optional<std::string> masked_text(const std::string& text, Match match) const;
  [[nodiscard]] std::optional<Value> masked_value(const Value& value, std::string_view key,
                                                  Match match) const;

  const Redactor* outer_ = nullptr;
  std::function<bool(const std::string&)> is_written_;
  mutable std::shared_mutex mutex_;
  std::set<std::string, std::less<>> secrets_;
  std::bitset<1024> starts_;  // Of the secrets' first two bytes, to pass over most places quickly.
};

// The error without the data that it quotes.
Error without_samples(Error error);

}  // namespace weir
