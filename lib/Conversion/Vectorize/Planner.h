// What the planners of all kinds of nest have in common.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_PLANNER_H
#define TILE_LIB_CONVERSION_VECTORIZE_PLANNER_H

#include "Plan.h"
#include "mlir/IR/Matchers.h"

namespace tile::cpu {

/// Strided accesses down a column beat a short strip for each row up to here.
constexpr int64_t kShortLine = 8;

inline bool isAlways(Value condition) {
  return matchPattern(condition, m_One());
}
inline bool isNever(Value condition) {
  return matchPattern(condition, m_Zero());
}

class Planner {
public:
  Planner(ScalarBuilder &b, Layout &layout, const BackEnd &backEnd)
      : b(b), layout(layout), backEnd(backEnd), machine(backEnd.machine) {}

  void planElementwise(const Schedule &schedule);
  void planLanes(const Schedule &schedule);

  Plan takePlan() { return std::move(result); }

protected:
  Value always() { return b.integer(b.getI1Type(), 1); }
  Value atLeast(Value value, int64_t least) {
    return b.lessEqual(b.index(least), value);
  }
  std::optional<Schedule> reschedule(const Layout &changed, const Axes &axes) {
    std::string ignored;
    return chooseSchedule(changed, backEnd, axes, ignored);
  }
  /// Null if the variant would never run.
  Variant *add(StringRef purpose, Value when, const Layout &form,
               const Schedule &schedule);
  void decline(const Twine &form, const Twine &why) {
    result.declined.push_back(("no " + form + ": " + why).str());
  }
  std::optional<unsigned> longestLoopBut(std::optional<unsigned> skipped) const;

  ScalarBuilder &b;
  Layout &layout;
  const BackEnd &backEnd;
  const VectorMachine &machine;
  int64_t panelWidth = 0;
  SmallVector<size_t> panelled;

private:
  void addRepeatedRows();
  void addSegments();
  void addRowsInStrips(const Schedule &plain);
  std::optional<unsigned> innerRows(unsigned along) const;
  std::optional<unsigned> rowsThatFoldTogether();
  void addShortRows(Value terms);

  Plan result;
};

/// The variants of a reduction in loop order.
Plan planRegisterBlocks(ScalarBuilder &b, Layout &layout,
                        const Schedule &schedule, WeightPacker *weights);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_PLANNER_H
