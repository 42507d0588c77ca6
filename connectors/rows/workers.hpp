#pragma once

#include <cstddef>
#include <functional>

namespace weir::connectors {

// Does the work for each number below `count`, on this thread and on any core that is free. It is
// for short pieces that wait for nothing, such as the columns of a batch. Of several faults, it
// throws that of the lowest number.
void share_out(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace weir::connectors
