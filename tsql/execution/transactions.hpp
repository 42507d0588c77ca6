#pragma once

#include <string>
#include <vector>

#include "tsql/context.hpp"

namespace weir::tsql {

// BEGIN, COMMIT, SAVE and ROLLBACK. A transaction holds the database's write lock from its start,
// so transactions are serial. Where the session defers locks, it takes it only once it is engaged.
class Transactions {
public:
  explicit Transactions(Context& context) : context_(context) {}

  void begin(const std::string& name);
  // Before a statement that changes something, or that asks for locks.
  void engage();
  // SQLite undoes a whole transaction when a change in it is interrupted. That must not pass for
  // one that can still commit.
  void note_if_lost();
  void commit();
  void save(const std::string& name);
  // To the savepoint with this name, or else altogether.
  void roll_back(const std::string& name = {});
  // After a statement that failed or was undone: identity values stay used up.
  void keep_identity_gaps();

private:
  void end();

  Context& context_;
  bool is_engaged_ = false;
  std::string name_;
  std::vector<std::string> savepoints_;
};

}  // namespace weir::tsql
